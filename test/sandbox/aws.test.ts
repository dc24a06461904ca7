import { gzipSync } from 'node:zlib';
import { CloudTrailClient, LookupEventsCommand } from '@aws-sdk/client-cloudtrail';
import { DynamoDBClient, PutItemCommand, TransactWriteItemsCommand } from '@aws-sdk/client-dynamodb';
import {
  DescribeInstancesCommand,
  DescribeLaunchTemplateVersionsCommand,
  EC2Client,
  StartInstancesCommand,
} from '@aws-sdk/client-ec2';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { SendCommandCommand, SSMClient } from '@aws-sdk/client-ssm';
import { beforeAll, describe, expect, it } from 'vitest';
import { commandParameters, DOCUMENT_NAME } from '../../core/remedies/run/payload/protocol.ts';
import { DEMO_OPTIONS } from '../../sandbox/demo/stage.ts';
import { ACCOUNT, MINUTE, SECOND } from '../../sandbox/index.ts';
import { useSandbox } from '../support/sandbox.ts';

const sandbox = useSandbox(DEMO_OPTIONS);

// These tests are about the local AWS, so the product sees as little of them as possible.
beforeAll(() => {
  for (const name of ['check', 'dispatch']) sandbox.paused.add(name);
});

describe('EC2', () => {
  it('changes user data only while an instance is stopped, byte for byte, up to 16 KB', async () => {
    const id = await sandbox.ec2.launch({ userData: 'old' });
    await expect(sandbox.ec2.modify(id, 'new')).rejects.toMatchObject({ name: 'IncorrectInstanceState' });
    await sandbox.ec2.stop(id);
    await expect(sandbox.ec2.modify(id, 'x'.repeat(16_385))).rejects.toThrow(/16384/);
    for (const form of [undefined, 'attribute'] as const) {
      const content = gzipSync(`form ${form}`);
      await sandbox.ec2.modify(id, content, { form });
      expect(await sandbox.ec2.userData(id)).toEqual(content);
    }
  });

  it('moves LaunchTime and the public address at a restart, but not the attach time', async () => {
    const id = await sandbox.ec2.launch({ publicIp: true });
    const first = await sandbox.ec2.describe(id);
    await sandbox.ec2.stop(id);
    expect(await sandbox.ec2.describe(id)).not.toHaveProperty('NetworkInterfaces.0.Association');
    await sandbox.ec2.start(id);
    const second = await sandbox.ec2.describe(id);
    expect(second.LaunchTime - first.LaunchTime).toBeGreaterThanOrEqual(40 * SECOND);
    expect(second.NetworkInterfaces[0].Attachment.AttachTime).toEqual(
      first.NetworkInterfaces[0].Attachment.AttachTime,
    );
    const states = sandbox.events.emitted
      .filter(({ detail }) => detail['instance-id'] === id)
      .map(({ detail }) => detail.state);
    expect(states).toEqual(['pending', 'running', 'stopping', 'stopped', 'pending', 'running']);
  });

  it('pages by instance, and shows a change in a page that it has served before', async () => {
    const [id] = await sandbox.ec2.launchMany(7, { tags: { page: 'yes' } });
    const query = { MaxResults: 5, Filters: [{ Name: 'tag:page', Values: ['yes'] }] };
    const firstPage = () => sandbox.client(EC2Client).send(new DescribeInstancesCommand(query));
    expect(await firstPage()).toMatchObject({ NextToken: '5', Reservations: [{ Instances: { length: 5 } }] });
    await sandbox.ec2.stop(id);
    expect((await firstPage()).Reservations[0].Instances[0].State.Name).toBe('stopped');
  });

  it('attaches another root volume', async () => {
    const id = await sandbox.ec2.launch();
    const root = async () => (await sandbox.ec2.describe(id)).BlockDeviceMappings[0].Ebs;
    const before = await root();
    await sandbox.ec2.replaceRootVolume(id);
    expect((await root()).VolumeId).not.toBe(before.VolumeId);
    expect((await sandbox.ec2.describe(id)).State.Name).toBe('running');
  });

  it("gives later members the template's profile and tags, and the group's attributes", async () => {
    const options = { instanceProfile: 'web', tags: { from: 'template' } };
    const templateId = await sandbox.groups.createTemplate('growing', 'first', options);
    await sandbox.groups.create('growing', { templateId, size: 1, attributes: { Architecture: 'arm64' } });
    const members = await sandbox.groups.resize('growing', 3);
    expect(await Promise.all(members.map(sandbox.ec2.describe))).toMatchObject(
      Array(3).fill({
        Architecture: 'arm64',
        IamInstanceProfile: { Arn: `arn:aws:iam::${ACCOUNT}:instance-profile/web` },
        Tags: expect.arrayContaining([{ Key: 'from', Value: 'template' }]),
      }),
    );
    expect(await sandbox.groups.resize('growing', 1)).toHaveLength(1);
  });

  it.each([
    {
      Licenses: [
        { LicenseConfigurationArn: 'arn:aws:license-manager:us-east-1:1:license-configuration:lic-1' },
      ],
    },
    { HostResourceGroupArn: 'arn:aws:resource-groups:us-east-1:1:group/hosts' },
  ])('authorizes a start, and its dry run, on %j too', async (attributes) => {
    const as = { policy: [{ Effect: 'Allow', Action: 'ec2:StartInstances', Resource: 'arn:aws:ec2:*' }] };
    const id = await sandbox.ec2.launch();
    await sandbox.ec2.stop(id);
    const dryRun = () =>
      sandbox.client(EC2Client, { as }).send(new StartInstancesCommand({ InstanceIds: [id], DryRun: true }));
    await expect(dryRun()).rejects.toMatchObject({ name: 'DryRunOperation' });
    await sandbox.ec2.setAttributes(id, attributes);
    await expect(dryRun()).rejects.toMatchObject({ name: 'UnauthorizedOperation' });
    await expect(sandbox.ec2.start(id, { as })).rejects.toMatchObject({ name: 'UnauthorizedOperation' });
    expect((await sandbox.ec2.describe(id)).State.Name).toBe('stopped');
  });

  it("applies a policy's tag condition to the instance", async () => {
    const Condition = { StringEquals: { 'aws:ResourceTag/allow': 'restart' } };
    const as = { policy: [{ Effect: 'Allow', Action: 'ec2:StopInstances', Resource: '*', Condition }] };
    const id = await sandbox.ec2.launch();
    await expect(sandbox.ec2.stop(id, { as })).rejects.toMatchObject({ name: 'UnauthorizedOperation' });
    await sandbox.ec2.tag(id, { allow: 'restart' });
    await sandbox.ec2.stop(id, { as });
    expect((await sandbox.ec2.describe(id)).State.Name).toBe('stopped');
  });
});

describe('faults', () => {
  it('serve a stale read as often as asked', async () => {
    const id = await sandbox.ec2.launch({ userData: 'old' });
    await sandbox.ec2.userData(id);
    await sandbox.ec2.edit(id, 'new');
    sandbox.faults.add({ caller: 'test', action: 'DescribeInstanceAttribute' }, 'stale', { times: 1 });
    expect(`${await sandbox.ec2.userData(id)} ${await sandbox.ec2.userData(id)}`).toBe('old new');
  });

  it('lose a response after the call has taken effect', async () => {
    const id = await sandbox.ec2.launch({ userData: 'old' });
    await sandbox.ec2.stop(id);
    sandbox.faults.add({ caller: 'test', action: 'ModifyInstanceAttribute' }, 'lose-response');
    await expect(sandbox.ec2.modify(id, 'new')).rejects.toThrow(/hang up/);
    expect(String(await sandbox.ec2.userData(id))).toBe('new');
  });
});

it('shows a call in CloudTrail after the lag, with who made it', async () => {
  const id = await sandbox.ec2.launch();
  sandbox.cloudTrail.lagMs = 5 * MINUTE;
  await sandbox.ec2.stop(id, { as: { sso: 'Admin', user: 'carol' } });
  const query = { LookupAttributes: [{ AttributeKey: 'Username', AttributeValue: 'carol' }] };
  const lookUp = async () =>
    (await sandbox.client(CloudTrailClient).send(new LookupEventsCommand(query))).Events;
  expect(await lookUp()).toEqual([]);
  await sandbox.advance(5 * MINUTE);
  const [{ CloudTrailEvent }] = await lookUp();
  expect(JSON.parse(CloudTrailEvent).userIdentity.arn).toMatch(
    /assumed-role\/AWSReservedSSO_Admin_\w+\/carol$/,
  );
});

it('delivers a delayed message when the clock reaches it, to a function on the same clock', async () => {
  const message = {
    QueueUrl: sandbox.deployment.queues.sweep,
    MessageBody: '{"kind":"start"}',
    DelaySeconds: 600,
  };
  const due = sandbox.now() + 10 * MINUTE;
  await sandbox.client(SQSClient).send(new SendMessageCommand(message));
  await sandbox.advance(5 * MINUTE);
  expect(sandbox.invocations).toEqual([]);
  await sandbox.advance(5 * MINUTE);
  sandbox.paused.add('sweep');
  const logged = sandbox.logs.find(({ line }) => line.includes('timestamp'));
  expect(Date.parse(JSON.parse(logged.line).timestamp)).toBeGreaterThanOrEqual(due);
});

it('undoes every write of a cancelled transaction', async () => {
  const TableName = sandbox.deployment.table;
  const key = (name: string) => ({ pk: { S: 'TEST' }, sk: { S: name } });
  const put = (name: string, value: string) => ({
    Put: { TableName, Item: { ...key(name), value: { S: value } } },
  });
  const write = (...TransactItems) =>
    sandbox.client(DynamoDBClient).send(new TransactWriteItemsCommand({ TransactItems }));
  await write(put('a', 'first'));
  const failing = {
    ConditionCheck: { TableName, Key: key('c'), ConditionExpression: 'attribute_exists(pk)' },
  };
  await expect(write(put('a', 'second'), put('b', 'new'), failing)).rejects.toThrow(/cancelled/);
  expect((await sandbox.items()).filter(({ pk }) => pk === 'TEST')).toEqual([
    { pk: 'TEST', sk: 'a', value: 'first' },
  ]);
});

it('refuses a write to an item that an unanswered transaction touches', async () => {
  const client = sandbox.client(DynamoDBClient);
  const put = (sk: string) => ({
    TableName: sandbox.deployment.table,
    Item: { pk: { S: 'BUSY' }, sk: { S: sk } },
  });
  const transaction = (...keys: string[]) =>
    client.send(new TransactWriteItemsCommand({ TransactItems: keys.map((key) => ({ Put: put(key) })) }));
  // Holds three calls at the gateway, and lets them go on in order, before moto can answer the first.
  const waiting = [];
  const before = () => new Promise((resolve) => waiting.push(resolve));
  sandbox.faults.add({ caller: 'test', service: 'dynamodb' }, { before }, { times: 3 });
  const writes = [];
  for (const write of [
    () => transaction('a'),
    () => transaction('b', 'a'),
    () => client.send(new PutItemCommand(put('a'))),
  ]) {
    writes.push(write());
    await expect.poll(() => waiting.length, { timeout: MINUTE }).toBe(writes.length);
  }
  for (const release of waiting) release();
  expect(await Promise.allSettled(writes)).toMatchObject([
    { status: 'fulfilled' },
    { reason: { CancellationReasons: [{ Code: 'None' }, { Code: 'TransactionConflict' }] } },
    { reason: { name: 'TransactionConflictException' } },
  ]);
});

it("keeps a caller to its policy's partitions, with a transaction's keys judged singly and as a set", async () => {
  const mayPut = (key: string) => ({
    Effect: 'Allow',
    Action: 'dynamodb:PutItem',
    Resource: '*',
    Condition: { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': [key] } },
  });
  const as = { policy: [mayPut('MINE#*'), mayPut('OURS')] };
  const put = (pk: string) => ({
    Put: { TableName: sandbox.deployment.table, Item: { pk: { S: pk }, sk: { S: 'a' } } },
  });
  const write = (...partitions: string[]) =>
    sandbox
      .client(DynamoDBClient, { as })
      .send(new TransactWriteItemsCommand({ TransactItems: partitions.map(put) }));
  await write('MINE#1', 'MINE#2');
  await write('OURS');
  await expect(write('MINE#2', 'OURS')).rejects.toMatchObject({ name: 'AccessDeniedException' });
  await expect(write('MINE#2', 'YOURS')).rejects.toMatchObject({ name: 'AccessDeniedException' });
});

it('runs no script that it was not given beforehand', async () => {
  const id = await sandbox.ec2.launch();
  const Parameters = commandParameters({
    url: `${sandbox.url}/bucket/key`,
    sha256: '0'.repeat(64),
    approvalId: 'a',
    timeoutSeconds: 60,
  });
  await sandbox
    .client(SSMClient)
    .send(new SendCommandCommand({ DocumentName: DOCUMENT_NAME, InstanceIds: [id], Parameters }));
  await sandbox.advance(MINUTE);
  expect(sandbox.commands).toMatchObject([
    { Status: 'Failed', StandardErrorContent: expect.stringContaining('guests.allow') },
  ]);
  expect(sandbox.guests.read(id, 'userdata-drift/a/result')).toBeUndefined();
});

it('says who created each launch template version', async () => {
  const LaunchTemplateId = await sandbox.groups.createTemplate('authored', 'first', { as: { user: 'ann' } });
  await sandbox.groups.addVersion(LaunchTemplateId, 'second', { as: { user: 'ben' } });
  const query = new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId });
  const { LaunchTemplateVersions } = await sandbox.client(EC2Client).send(query);
  expect(LaunchTemplateVersions.map(({ CreatedBy }) => CreatedBy.split('/')[1]).sort()).toEqual([
    'ann',
    'ben',
  ]);
});
