// What a run says before it asks.
import { compact, sumBy } from 'es-toolkit';
import type { Assumption } from './assumption.ts';
import { DEFAULT_TYPE } from './launch-settings.ts';
import { RECORDS_PATH } from './record.ts';
import { GROUP_SIZE } from './resources/group.ts';
import { mayRemedy, type Run } from './run.ts';

/** A t3.micro on demand, 8 GB of disk and a public address, at us-east-1's prices, rounded up. */
const DOLLARS_AN_HOUR = 0.02;
const CLEANUP_MINUTES = 3;

function describeCost({ launch, options }: Run, instances: number, minutes: number): string {
  const time = `It takes about ${minutes} minutes, and longer if something fails. Your credentials must last that long.`;
  if (launch.instanceType !== DEFAULT_TYPE || options.image)
    return `${time} You pay for up to ${instances} of ${launch.instanceType} for that time, with their image, disks and addresses.`;
  const dollars = Math.ceil((100 * DOLLARS_AN_HOUR * instances * minutes) / 60) / 100;
  return `${time} It costs about US$${dollars.toFixed(2)}, at us-east-1's prices.`;
}

export function describePlan(run: Run, assumptions: Assumption[]): string[] {
  const { service, scope, launch, name, record, options } = run;
  const tried = assumptions.filter(({ whyNot }) => !whyNot?.(run));
  const [hasInstance, hasGroup] = ['instance', 'group'].map((kind) =>
    tried.some(({ launches }) => launches === kind),
  );
  const where = `Selftest ${record.id}, in account ${service.deployment.accountId} and ${scope.region}.`;
  if (!hasInstance && !hasGroup) return [where, 'It creates nothing.'];

  const image = options.image ?? `Amazon Linux 2023 (${launch.imageId})`;
  const key = options.kmsKey ? `, with its volume under ${options.kmsKey}` : '';
  const tags = Object.entries({ ...launch.includeTags, ...launch.tags }).map(
    ([key, value]) => `${key}=${value}`,
  );
  const creates = compact([
    hasInstance && `one ${launch.instanceType} instance of ${image}, in ${launch.subnetId}${key}`,
    hasGroup &&
      `a launch template, and an Auto Scaling group of ${GROUP_SIZE} ${launch.instanceType} in ${launch.subnetId}, with one more during a refresh`,
    'a security group with no ingress',
    hasInstance && mayRemedy(run) && "a role and an instance profile with only the SSM agent's rights",
    hasInstance && 'a published script, which prints one line',
    `the parameter ${RECORDS_PATH}/${record.id}, which lists all this for --cleanup`,
  ]);
  const instances = (hasInstance ? 1 : 0) + (hasGroup ? GROUP_SIZE + 1 : 0);
  return compact([
    where,
    `It creates these, named ${name}, and removes them at the end:`,
    ...creates.map((line) => `  - ${line}`),
    tags.length > 0 &&
      `The instances are also tagged ${tags.join(', ')}. Your other tools may act on those tags.`,
    hasInstance &&
      'The instance fails its first boot and is edited. Those alerts are real, and mention the approvers.',
    mayRemedy(run) && 'It approves remedies in your name, for these instances only.',
    "It does not change the deployment, whose history keeps these instances' entries.",
    describeCost(run, instances, sumBy(tried, ({ minutes = 0 }) => minutes) + CLEANUP_MINUTES),
  ]);
}
