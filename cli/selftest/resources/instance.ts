import {
  type Instance as Ec2Instance,
  paginateDescribeInstances,
  RunInstancesCommand,
  TerminateInstancesCommand,
} from '@aws-sdk/client-ec2';
import { ec2 } from '../../../core/aws/ec2.ts';
import { describeFully, describeInstances } from '../../../core/aws/instances.ts';
import { type Power, readPower, startInstance, stopInstance } from '../../../core/aws/power.ts';
import type { Instance, InstanceRef } from '../../../core/model/instance.ts';
import type { Scope } from '../../../core/model/scope.ts';
import { TAGS, type Tags } from '../../../core/model/tags.ts';
import { MINUTE } from '../../../core/model/time.ts';
import { requireNoRule, requireShared, requireWatched } from '../guard.ts';
import { failingScriptOf, RUN_TAG } from '../names.ts';
import { mayRemedy, Obstacle, type Run, type Workspace } from '../run.ts';
import { tagList } from '../tags.ts';
import { minutes } from '../wait.ts';
import { createRole } from './role.ts';
import { publishScript } from './script.ts';
import { securityGroup } from './security-group.ts';
import { commonTags, hardware, oncePerRun, rootVolume, unless } from './shared.ts';

export const STATE_LIMIT = 10 * MINUTE;

/** AWS learns of a new role, instance profile, security group or launch template some seconds after it was created. */
export const NOT_YET_KNOWN =
  /Invalid IAM Instance Profile|^InvalidGroup\.NotFound|^ServiceLinkedRole|(?:security group|launch template).{0,200} not exist/i;

function instanceTags(run: Run): Tags {
  return {
    ...commonTags(run),
    ...run.launch.includeTags,
    [TAGS.desired]: run.name,
    ...(mayRemedy(run) && { [TAGS.allow]: 'restart' }),
  };
}

/** The run's one instance, as EC2 described it once it was first running. Its first boot fails on purpose. */
export const instance = oncePerRun(async (run): Promise<Instance> => {
  const tags = instanceTags(run);
  const script = failingScriptOf(run.record.id);
  const profile = mayRemedy(run) ? run.name : undefined;
  requireWatched(run, tags);
  requireShared(run);
  if (profile) await createRole(run);
  const groupId = await securityGroup(run);
  await publishScript(run, script);
  await requireNoRule(run, { tags, profileArn: profile });
  const request = new RunInstancesCommand({
    ...hardware(run),
    ClientToken: run.name,
    MinCount: 1,
    MaxCount: 1,
    SubnetId: run.launch.subnetId,
    SecurityGroupIds: [groupId],
    IamInstanceProfile: profile ? { Name: profile } : undefined,
    BlockDeviceMappings: rootVolume(run, run.options.kmsKey),
    UserData: script.toString('base64'),
    TagSpecifications: [
      { ResourceType: 'instance', Tags: tagList(tags) },
      { ResourceType: 'volume', Tags: tagList(commonTags(run)) },
    ],
  });
  const { Instances } = await run.retry('EC2 to know the new role', 3 * MINUTE, NOT_YET_KNOWN, () =>
    run.create('instance', () => ec2(run.scope).send(request)),
  );
  const instanceId = String(Instances?.[0]?.InstanceId);
  await run.save({ instanceId });
  const launched = await run.waitFor('the instance to start', STATE_LIMIT, async () =>
    (await describeInstances(run.scope, [instanceId])).find(({ state }) => state !== 'pending'),
  );
  if (launched?.state === 'running') return launched;
  throw new Obstacle(
    launched
      ? 'EC2 ended the instance at its launch, as it does when the key of its volume may not be used.'
      : `The instance was not running after ${minutes(STATE_LIMIT)}.`,
  );
});

/** Stops or starts the run's instance, unless it is in that state already. */
export async function bringTo(run: Run, wanted: 'running' | 'stopped'): Promise<Power> {
  const ref: InstanceRef = await instance(run);
  const power = await run.waitFor(`the instance to be ${wanted}`, STATE_LIMIT, async () => {
    const current = await readPower(ref);
    if (current.state === wanted || current.state === 'gone') return current;
    // A description can lag behind the call before it, and EC2 then refuses the repeat.
    if (current.state === 'running') await stopInstance(ref).catch(unless(/^IncorrectInstanceState/));
    if (current.state === 'stopped') await startInstance(ref).catch(unless(/^IncorrectInstanceState/));
    return undefined;
  });
  if (power?.state === wanted) return power;
  throw new Obstacle(
    power
      ? 'Something else terminated the instance.'
      : `The instance was not ${wanted} after ${minutes(STATE_LIMIT)}.`,
  );
}

export async function instancesTagged(scope: Scope, key: string, value: string): Promise<Ec2Instance[]> {
  const found: Ec2Instance[] = [];
  const pages = paginateDescribeInstances(
    { client: ec2(scope) },
    { Filters: [{ Name: `tag:${key}`, Values: [value] }] },
  );
  for await (const { Reservations = [] } of pages)
    found.push(...Reservations.flatMap(({ Instances = [] }) => Instances));
  return found;
}

export async function awaitTermination({ scope, waitFor }: Workspace, ids: string[]): Promise<void> {
  const areGone = await waitFor('the instances to end', STATE_LIMIT, async () =>
    (await describeInstances(scope, ids)).every(({ state }) => state === 'terminated'),
  );
  if (!areGone) throw new Obstacle(`An instance was not terminated after ${minutes(STATE_LIMIT)}.`);
}

export async function removeInstance(workspace: Workspace): Promise<void> {
  const { scope, record, name } = workspace;
  if (!record.instanceId) {
    // The answer to the launch was never recorded. A tag can be copied to another instance, but a client token cannot.
    const tagged = await instancesTagged(scope, RUN_TAG, record.id);
    const instanceId = tagged.find(({ ClientToken }) => ClientToken === name)?.InstanceId;
    if (instanceId) await workspace.save({ instanceId });
  }
  if (!record.instanceId) return;
  const InstanceIds = [record.instanceId];
  // Whoever may write a parameter could have written the record, so EC2 must confirm it.
  const [listed] = await describeFully(scope, InstanceIds);
  if (!listed) return;
  if (listed.ClientToken !== name)
    throw new Obstacle('The record names an instance that this run did not launch, so it is left alone.');
  await ec2(scope)
    .send(new TerminateInstancesCommand({ InstanceIds }))
    .catch(unless(/^InvalidInstanceID\.NotFound/));
  await awaitTermination(workspace, InstanceIds);
}
