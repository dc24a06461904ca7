import {
  AutoScalingClient,
  DescribeAutoScalingGroupsCommand,
  DescribeInstanceRefreshesCommand,
  StartInstanceRefreshCommand,
} from '@aws-sdk/client-auto-scaling';
import { beforeAll, expect, it } from 'vitest';
import { DEMO_OPTIONS } from '../../sandbox/demo/stage.ts';
import { IMAGE_ID } from '../../sandbox/helpers/ec2.ts';
import { HOUR, MINUTE } from '../../sandbox/index.ts';
import { useSandbox } from '../support/sandbox.ts';

const sandbox = useSandbox(DEMO_OPTIONS);

// These tests are about the local Auto Scaling, so the product sees none of them.
beforeAll(async () => {
  for (const name of ['check', 'dispatch']) sandbox.paused.add(name);
  await sandbox.sources.putParameter('/images/web', IMAGE_ID);
});

/** A group on version 1 of a template that has a version 2. */
async function group(AutoScalingGroupName: string, groupOptions = {}, templateOptions = {}) {
  const { groups } = sandbox;
  const templateId = await groups.createTemplate(AutoScalingGroupName, 'first', templateOptions);
  const original = await groups.create(AutoScalingGroupName, { templateId, version: '1', ...groupOptions });
  const Version = await groups.addVersion(templateId, 'second', templateOptions);
  const DesiredConfiguration = { LaunchTemplate: { LaunchTemplateId: templateId, Version } };
  const client = (as?) => sandbox.client(AutoScalingClient, { as });
  const members = () => groups.members(AutoScalingGroupName);
  return {
    original,
    members,
    survivors: async () => (await members()).filter((id) => original.includes(id)),
    refresh: (Preferences = {}, { as = undefined, namesTemplate = true } = {}) =>
      client(as).send(
        new StartInstanceRefreshCommand({
          AutoScalingGroupName,
          Preferences,
          ...(namesTemplate && { DesiredConfiguration }),
        }),
      ),
    status: async () =>
      (await client().send(new DescribeInstanceRefreshesCommand({ AutoScalingGroupName })))
        .InstanceRefreshes[0].Status,
  };
}

it.each([
  ['Successful', 'second'],
  ['RollbackSuccessful', 'first'],
])('ends as %s, with members on the %s version', async (status, content) => {
  const web = await group(status);
  if (status !== 'Successful') sandbox.groups.failingRefreshes.add(status);
  await web.refresh({ AutoRollback: true });
  await sandbox.advance(10 * MINUTE);
  expect(await web.status()).toBe(status);
  const members = await web.members();
  expect(members).not.toEqual(web.original);
  expect((await Promise.all(members.map(sandbox.ec2.userData))).map(String)).toEqual([content, content]);
});

it.each([
  ['preference', { InstanceWarmup: 600 }, { defaultInstanceWarmup: 0 }],
  ['default', {}, { defaultInstanceWarmup: 600, healthCheckGracePeriod: 0 }],
  ['grace-period', {}, { healthCheckGracePeriod: 600 }],
])('takes its warm-up from the %s', async (name, preferences, options) => {
  const web = await group(name, options);
  await web.refresh(preferences);
  await sandbox.advance(10 * MINUTE);
  expect(await web.survivors()).toHaveLength(1);
  await sandbox.advance(4 * MINUTE);
  expect(await web.survivors()).toEqual([]);
});

it("shows a group's warm-up and grace period", async () => {
  await group('shown', { defaultInstanceWarmup: 90 });
  const query = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: ['shown'] });
  expect((await sandbox.client(AutoScalingClient).send(query)).AutoScalingGroups).toMatchObject([
    { DefaultInstanceWarmup: 90, HealthCheckGracePeriod: 0 },
  ]);
});

it('waits at a checkpoint, and then replaces members that joined meanwhile', async () => {
  const web = await group('checkpoints');
  await web.refresh({ CheckpointPercentages: [50, 100], CheckpointDelay: 600 });
  await sandbox.advance(9 * MINUTE);
  expect(await web.survivors()).toHaveLength(1);
  await sandbox.groups.resize('checkpoints', 3);
  await sandbox.advance(9 * MINUTE);
  const stored = await Promise.all((await web.members()).map(sandbox.ec2.userData));
  expect([await web.status(), ...stored.map(String)]).toEqual(['Successful', 'second', 'second', 'second']);
});

it.each([
  ['Ignore', 'Successful'],
  ['Wait', 'Failed'],
])('keeps standby and protected members when told to %s, and ends as %s', async (choice, status) => {
  const web = await group(choice, { size: 3 });
  const [standby, guarded] = web.original;
  await sandbox.groups.enterStandby(choice, [standby]);
  await sandbox.groups.protectFromScaleIn(choice, [guarded]);
  await web.refresh({ StandbyInstances: choice, ScaleInProtectedInstances: choice });
  await sandbox.advance(HOUR + 5 * MINUTE);
  expect([await web.status(), await web.survivors()]).toEqual([status, [standby, guarded]]);
});

const PARAMETER_IMAGE = { ImageId: 'resolve:ssm:/images/web' };

it('refreshes a template whose image is a parameter only as the group has it', async () => {
  const web = await group('parameter', {}, { data: PARAMETER_IMAGE });
  await expect(web.refresh()).rejects.toThrow(/Systems Manager/);
  await expect(web.refresh({ SkipMatching: true }, { namesTemplate: false })).rejects.toThrow(
    /Systems Manager/,
  );
  await web.refresh({}, { namesTemplate: false });
  await sandbox.advance(5 * MINUTE);
  expect(await web.survivors()).toEqual([]);
});

it('demands the rights to launch from a template of a caller who names it', async () => {
  const web = await group('rights', {}, { instanceProfile: 'web', tags: { a: 'b' }, data: PARAMETER_IMAGE });
  const rights = ['ec2:RunInstances', 'ec2:CreateTags', 'iam:PassRole', 'ssm:GetParameters'];
  const having = (actions: string[]) => ({
    policy: [{ Effect: 'Allow', Action: ['autoscaling:*', ...actions], Resource: '*' }],
  });
  for (const missing of rights) {
    const as = having(rights.filter((right) => right !== missing));
    await expect(web.refresh({}, { as })).rejects.toThrow(missing);
  }
  await web.refresh({}, { as: having([]), namesTemplate: false });
});
