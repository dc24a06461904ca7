// A refresh waits for health checks, which a member passes although its user data has failed. So we watch the
// new members' boots ourselves. AWS's checkpoint is only a timer: the refresh must be stopped before it lapses.
import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import { difference, keyBy, union } from 'es-toolkit';
import { isFailure } from '../../boot/verdict.ts';
import { bootOf } from '../../checks/boot/facts.ts';
import { checkInstances } from '../../findings/check.ts';
import { bootDeadline } from '../../model/config/detection.ts';
import type { BootWatch, Job } from '../../model/job.ts';
import type { Row } from '../../model/row.ts';
import { MINUTE } from '../../model/time.ts';
import type { Service } from '../../store/service.ts';
import { readMemberRows } from '../members.ts';

/** The watch after a look, and why the refresh must stop, if it must. */
export interface BootReview {
  boots: BootWatch;
  failure?: string;
}

/** True while the canary has yet to show that it booted. */
export const awaitsCanary = (boots: BootWatch | undefined): boots is BootWatch =>
  boots?.mustSucceed === true &&
  (boots.canary === undefined || boots.canary.ids.some((id) => !boots.succeeded.includes(id)));

const awaitedCanary = ({ canary, succeeded }: BootWatch): string | undefined =>
  difference(canary?.ids ?? [], succeeded)[0];

/** Why the refresh must stop for lack of a verdict. It needs no read, so it holds even while reads fail. */
export function whyCanaryIsLate(boots: BootWatch | undefined, now: number): string | undefined {
  if (!awaitsCanary(boots) || !boots.canary || now < boots.canary.dueAt) return undefined;
  return `The canary ${awaitedCanary(boots)} was not seen to finish its boot by the deadline.`;
}

/** While reads fail, a canary that has not been seen may have been launched, and its checkpoint may be running out. */
export function whyCanaryIsUnseen(
  { refresh, failingSince }: Job,
  deadline: number,
  now: number,
): string | undefined {
  const boots = refresh?.boots;
  const isLate = awaitsCanary(boots) && !boots.canary && now >= (failingSince ?? now) + deadline;
  return isLate ? 'The group could not be read, so no canary was seen to boot by the deadline.' : undefined;
}

function failureOf({ instance, knowledge }: Row, { canary, mustSucceed }: BootWatch): string | undefined {
  const boot = bootOf(knowledge);
  const who = `${canary?.ids.includes(instance.instanceId) ? 'The canary' : 'The new member'} ${instance.instanceId}`;
  if (isFailure(boot))
    return `${who} did not boot (${boot.outcome}). "userdata-drift boot ${instance.instanceId}" says why.`;
  return mustSucceed && boot.overdue ? `${who} was still booting at the deadline.` : undefined;
}

/** Pure. `newcomers` are the new members that have not been seen to succeed, and `rows` those of their rows that exist. */
export function reviewBoots(
  before: BootWatch,
  newcomers: string[],
  rows: Row[],
  { now, deadline }: { now: number; deadline: number },
): BootReview {
  const launchedAt = Math.min(now, ...rows.map(({ instance }) => instance.launchTime));
  const canary =
    before.canary ?? (newcomers.length > 0 ? { ids: newcomers, dueAt: launchedAt + deadline } : undefined);
  const justSucceeded = rows
    .filter(({ knowledge }) => bootOf(knowledge).outcome === 'succeeded')
    .map(({ instance }) => instance.instanceId);
  const boots = {
    ...before,
    canary,
    booting: difference(newcomers, justSucceeded),
    succeeded: union(before.succeeded, justSucceeded),
  };
  const [failure] = rows.flatMap((row) => failureOf(row, boots) ?? []);
  const late = whyCanaryIsLate(boots, now);
  const lateRow = rows.find(({ instance }) => instance.instanceId === awaitedCanary(boots));
  const lateBecause = late && lateRow ? `${late} ${bootOf(lateRow.knowledge).evidence}` : late;
  return { boots, failure: failure ?? lateBecause };
}

/** Events keep the rows current. A new member whose event was lost is checked here. */
async function currentRows(service: Service, { target }: Job, ids: string[]): Promise<Row[]> {
  const rows = await readMemberRows(service.table, target, ids);
  const byId = keyBy(rows, ({ instance }) => instance.instanceId);
  const lagging = ids.filter((id) => {
    const row = byId[id];
    return !row || (bootOf(row.knowledge).nextReadAt ?? Infinity) < Date.now() - MINUTE / 2;
  });
  if (lagging.length === 0) return rows;
  await checkInstances(service, target, lagging);
  return readMemberRows(service.table, target, ids);
}

/** Looks at the boots of the members that the group has launched since the refresh began, gone or not. */
export async function lookAtBoots(
  service: Service,
  job: Job,
  boots: BootWatch,
  group: AutoScalingGroup | undefined,
): Promise<BootReview> {
  const listed = (group?.Instances ?? [])
    .filter(({ LaunchTemplate }) => LaunchTemplate?.Version === job.target.group?.version)
    .map(({ InstanceId = '' }) => InstanceId);
  const settled = [...(job.refresh?.members ?? []), ...boots.kept, ...boots.succeeded];
  const newcomers = difference(union(boots.booting, listed), settled);
  const rows = await currentRows(service, job, newcomers);
  return reviewBoots(boots, newcomers, rows, { now: Date.now(), deadline: bootDeadline(service.config) });
}
