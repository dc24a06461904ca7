import { CreateAutoScalingGroupCommand, DeleteAutoScalingGroupCommand } from '@aws-sdk/client-auto-scaling';
import {
  CreateLaunchTemplateCommand,
  CreateLaunchTemplateVersionCommand,
  DeleteLaunchTemplateCommand,
  type RequestLaunchTemplateData,
} from '@aws-sdk/client-ec2';
import { compact } from 'es-toolkit';
import { ec2 } from '../../../core/aws/ec2.ts';
import { autoScaling, describeGroup, isRefreshing } from '../../../core/aws/groups.ts';
import { cancelRefresh } from '../../../core/aws/refreshes.ts';
import type { InstanceRef } from '../../../core/model/instance.ts';
import { TAGS } from '../../../core/model/tags.ts';
import { MINUTE } from '../../../core/model/time.ts';
import { sha256 } from '../../../core/userdata/hash.ts';
import { requireWatched } from '../guard.ts';
import { scriptOf } from '../names.ts';
import { mayRemedy, Obstacle, type Run, type Workspace } from '../run.ts';
import { tagList } from '../tags.ts';
import { minutes } from '../wait.ts';
import { awaitTermination, instancesTagged, NOT_YET_KNOWN, STATE_LIMIT } from './instance.ts';
import { securityGroup } from './security-group.ts';
import { commonTags, hardware, oncePerRun, rootVolume, unless } from './shared.ts';

/** The fewest members with which a refresh has a canary. */
export const GROUP_SIZE = 2;

/** Only Auto Scaling can set this tag. */
const MEMBER_TAG = 'aws:autoscaling:groupName';

/** Members have no instance profile: a refresh needs no agent, and no rule matches an instance without one. */
async function templateData(run: Run, script: Buffer): Promise<RequestLaunchTemplateData> {
  const Tags = tagList(commonTags(run));
  return {
    ...hardware(run),
    SecurityGroupIds: [await securityGroup(run)],
    BlockDeviceMappings: rootVolume(run),
    UserData: script.toString('base64'),
    TagSpecifications: [
      { ResourceType: 'instance', Tags },
      { ResourceType: 'volume', Tags },
    ],
  };
}

/** The members that are in service. Every member that is seen is recorded, so that its findings can be closed. */
export async function membersOf(run: Run): Promise<InstanceRef[]> {
  const { Instances = [] } = (await describeGroup(run.scope, run.name)) ?? {};
  await run.addMembers(compact(Instances.map(({ InstanceId }) => InstanceId)));
  return Instances.filter(({ LifecycleState }) => LifecycleState === 'InService').map(
    ({ InstanceId = '' }) => ({
      ...run.scope,
      instanceId: InstanceId,
    }),
  );
}

/** The run's Auto Scaling group, which follows `$Latest`. Resolves to its template's id once it is full. */
export const group = oncePerRun(async (run): Promise<string> => {
  const { scope, name } = run;
  const tags = {
    ...commonTags(run),
    ...run.launch.includeTags,
    ...(mayRemedy(run) && { [TAGS.allow]: 'replace' }),
  };
  requireWatched(run, { ...tags, [MEMBER_TAG]: name });
  const LaunchTemplateData = await templateData(run, scriptOf(run.record.id, 'group'));
  const { LaunchTemplate } = await run.create('template', () =>
    ec2(scope).send(
      new CreateLaunchTemplateCommand({
        LaunchTemplateName: name,
        ClientToken: `${name}-template`,
        LaunchTemplateData,
        TagSpecifications: [{ ResourceType: 'launch-template', Tags: tagList(commonTags(run)) }],
      }),
    ),
  );
  const LaunchTemplateId = String(LaunchTemplate?.LaunchTemplateId);
  const request = new CreateAutoScalingGroupCommand({
    AutoScalingGroupName: name,
    LaunchTemplate: { LaunchTemplateId, Version: '$Latest' },
    MinSize: 0,
    MaxSize: 2 * GROUP_SIZE,
    DesiredCapacity: GROUP_SIZE,
    VPCZoneIdentifier: run.launch.subnetId,
    Tags: tagList(tags).map((tag) => ({ ...tag, PropagateAtLaunch: true })),
  });
  // An account's first group also creates Auto Scaling's service-linked role, which takes a moment to be usable.
  await run.retry('Auto Scaling to know the new template', 2 * MINUTE, NOT_YET_KNOWN, () =>
    run.create('group', () =>
      autoScaling(scope)
        .send(request)
        .catch(unless(/^AlreadyExists/)),
    ),
  );
  const isFull = await run.waitFor(
    'the group to fill',
    STATE_LIMIT,
    async () => (await membersOf(run)).length >= GROUP_SIZE,
  );
  if (!isFull) throw new Obstacle(`The group did not have its members after ${minutes(STATE_LIMIT)}.`);
  return LaunchTemplateId;
});

/** Makes a new script the group's desired version, and returns its hash. */
export async function addTemplateVersion(run: Run, step: string): Promise<string> {
  const script = scriptOf(run.record.id, step);
  await ec2(run.scope).send(
    new CreateLaunchTemplateVersionCommand({
      LaunchTemplateId: await group(run),
      LaunchTemplateData: await templateData(run, script),
    }),
  );
  return sha256(script);
}

export async function removeGroup(workspace: Workspace): Promise<void> {
  const { scope, name, record, retry, waitFor } = workspace;
  const found = await describeGroup(scope, name);
  // It has a status only while it is being deleted.
  if (found && !found.Status) {
    if (await isRefreshing(scope, name)) await cancelRefresh(scope, name);
    await retry(
      'the group to be idle',
      STATE_LIMIT,
      /^(ScalingActivityInProgress|ResourceInUse|InstanceRefreshInProgress)/,
      () =>
        autoScaling(scope).send(
          new DeleteAutoScalingGroupCommand({ AutoScalingGroupName: name, ForceDelete: true }),
        ),
    );
  }
  const isGone = await waitFor(
    'the group to be deleted',
    2 * STATE_LIMIT,
    async () => !(await describeGroup(scope, name)),
  );
  if (!isGone) throw new Obstacle(`The group was not deleted after ${minutes(2 * STATE_LIMIT)}.`);
  const members = await instancesTagged(scope, MEMBER_TAG, name);
  await workspace.addMembers(compact(members.map(({ InstanceId }) => InstanceId)));
  await awaitTermination(workspace, record.members);
}

export async function removeTemplate({ scope, name }: Workspace): Promise<void> {
  await ec2(scope)
    .send(new DeleteLaunchTemplateCommand({ LaunchTemplateName: name }))
    .catch(unless(/^InvalidLaunchTemplateName\.NotFound/));
}
