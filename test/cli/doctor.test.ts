import { CloudTrailClient, PutEventSelectorsCommand, StopLoggingCommand } from '@aws-sdk/client-cloudtrail';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DeleteRuleCommand, DisableRuleCommand, EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SNSClient, SubscribeCommand, UnsubscribeCommand } from '@aws-sdk/client-sns';
import { DeleteDocumentCommand, SSMClient } from '@aws-sdk/client-ssm';
import { DeleteCommand, DynamoDBDocumentClient, PutCommand } from '@aws-sdk/lib-dynamodb';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { putOwedStart } from '../../core/store/owed-starts.ts';
import { transact } from '../../core/store/table.ts';
import { ACCOUNT, HOUR, MINUTE, SLACK, SLACK_CONFIG, startSandbox } from '../../sandbox/index.ts';
import { startCloudFormation } from '../support/cloudformation.ts';

const OTHER = 'eu-west-1';
const CONFIG = {
  mode: 'remediate',
  regions: [OTHER],
  slack: { ...SLACK_CONFIG, approvers: [SLACK.userGroup], securityChannel: SLACK.securityChannel },
};
const SCRIPT = '#!/bin/sh\necho hello\n';
let sb;
let web;
let subscription;

beforeAll(async () => {
  sb = await startSandbox({ config: CONFIG });
  web = await sb.ec2.launch({ userData: SCRIPT, tags: { 'userdata-drift:allow': 'run' } });
  const Endpoint = `arn:aws:sqs:${sb.region}:${ACCOUNT}:pager`;
  const subscribe = new SubscribeCommand({
    TopicArn: sb.deployment.alarmTopicArn,
    Protocol: 'sqs',
    Endpoint,
  });
  subscription = (await sb.client(SNSClient).send(subscribe)).SubscriptionArn;
  await sb.sweep();
});
afterAll(() => sb.stop());

/** The exit code, and a line for each check that is not ok. */
async function doctor(flags = [], options = {}) {
  const result = await sb.cli(['doctor', '--json', ...flags], options);
  const { checks } = result.json();
  const unwell = checks.filter(({ status }) => status !== 'ok');
  for (const { status, fix } of unwell) if (status !== 'unknown') expect(fix).toMatch(/\w+ \w+/);
  const lines = unwell.map(({ status, check, region, message }) =>
    [status, check, region, message].filter(Boolean).join(' '),
  );
  return { code: result.code, checks, lines };
}

const containing = (...parts) => parts.map((part) => expect.stringContaining(part));
const storeSecret = (secret) =>
  sb
    .client(SecretsManagerClient)
    .send(
      new PutSecretValueCommand({ SecretId: 'userdata-drift/slack', SecretString: JSON.stringify(secret) }),
    );

// The tests share one deployment. Those that cannot put back what they broke come last.
describe('doctor', () => {
  it('passes a healthy deployment, and posts a test alert to each channel', async () => {
    const { code, lines } = await doctor(['--test-alert']);
    expect([code, lines]).toEqual([0, []]);
    const tests = sb.slack.posts().filter(({ text }) => text.startsWith('Test from'));
    expect(tests.map(({ channel }) => channel).sort()).toEqual([SLACK.channel, SLACK.securityChannel]);
  });

  it('says in plain text when a Region has no deployment', async () => {
    const { code, stdout } = await sb.cli(['doctor', '--region', OTHER]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/failed .* not deployed in eu-west-1\.\n +Fix: .*--region/);
  });

  it('exits 2 when a check cannot run, and still runs the others', async () => {
    const fault = sb.faults.add({ action: 'DescribeTrails', region: OTHER }, 'deny');
    const { code, lines } = await doctor();
    fault.remove();
    expect([code, lines]).toEqual([2, containing('unknown trail eu-west-1 AWS denied')]);
  });

  it('fails a stack that rolled back, and a missing forwarder', async () => {
    const cloudFormation = await startCloudFormation([]);
    cloudFormation.statuses.set('us-east-1/UserdataDrift', 'UPDATE_ROLLBACK_COMPLETE');
    const { code, lines } = await doctor([], {
      env: { AWS_ENDPOINT_URL_CLOUDFORMATION: cloudFormation.url },
    });
    cloudFormation.stop();
    expect(code).toBe(1);
    expect(lines).toEqual(
      containing(
        'failed stack us-east-1 UserdataDrift is UPDATE_ROLLBACK',
        'failed stack eu-west-1 There is no stack',
      ),
    );
  });

  it('tells a rollout alarm that is OK from one that has no data, is firing or does not exist', async () => {
    const states = { healthy: 'OK', silent: 'INSUFFICIENT_DATA', firing: 'ALARM' };
    for (const [name, state] of Object.entries(states)) await sb.setAlarm(name, state);
    const elsewhere = `arn:aws:cloudwatch:${OTHER}:${ACCOUNT}:alarm:healthy`;
    const config = { ...CONFIG, slack: { ...CONFIG.slack, apiUrl: sb.slack.apiUrl } };
    const deploy = (alarms) =>
      sb.sources.putParameter(
        '/userdata-drift/config',
        JSON.stringify({ ...config, readsPerSecond: 1000, rollout: { alarms } }),
      );
    await deploy([...Object.keys(states), elsewhere]);
    const { checks, lines } = await doctor();
    await deploy([]);
    expect(checks).toContainEqual(expect.objectContaining({ check: 'rollout-alarm', status: 'ok' }));
    expect(lines).toEqual(
      containing(
        'warning rollout-alarm The alarm silent in us-east-1 is in INSUFFICIENT_DATA',
        'warning rollout-alarm The alarm firing in us-east-1 is firing',
        'failed rollout-alarm There is no alarm healthy in eu-west-1',
      ),
    );
  });

  it('names a record that cannot be read, which also stops destroy, since it may be a remedy under way', async () => {
    const documents = DynamoDBDocumentClient.from(sb.client(DynamoDBClient));
    const TableName = sb.deployment.table;
    const Key = { pk: 'APPROVALS', sk: 'from-a-newer-release' };
    await documents.send(new PutCommand({ TableName, Item: { ...Key, format: 2 } }));
    const { code, lines } = await doctor();
    const destroy = await sb.cli(['destroy', '--yes']);
    await documents.send(new DeleteCommand({ TableName, Key }));
    expect([code, lines]).toEqual([
      1,
      [`failed records 1 record in the table ${TableName} cannot be read: APPROVALS / from-a-newer-release.`],
    ]);
    expect([destroy.code, destroy.stderr]).toEqual([2, expect.stringContaining('a remedy may be under way')]);
  });

  it.each([
    [{}, 'No bot token is stored'],
    [{ botToken: 'xoxb-revoked' }, 'Slack refuses the bot token (invalid_auth)'],
    [{ botToken: 'xoxb-sandbox' }, 'No signing secret is stored'],
  ])('fails the Slack secret %j', async (secret, message) => {
    await storeSecret(secret);
    const { lines } = await doctor();
    await storeSecret(sb.slack.secrets);
    expect(lines).toEqual(containing(`failed slack-token ${message}`));
  });

  it('fails a missing scope, a channel that the app is not in, and an alert that is stuck behind it', async () => {
    sb.slack.brokenChannels.set(SLACK.securityChannel, 'not_in_channel');
    await sb.ec2.edit(web, `${SCRIPT}echo edited\n`);
    await sb.settle();
    const scopes = sb.slack.scopes.splice(sb.slack.scopes.indexOf('usergroups:read'), 1);
    const { lines } = await doctor(['--test-alert']);
    sb.slack.scopes.push(...scopes);
    sb.slack.brokenChannels.clear();
    await sb.advance(15 * MINUTE);
    await sb.sweep();
    expect(lines).toEqual(
      containing(
        'failed slack-scopes The app lacks usergroups:read',
        'failed slack-channel The app is not in #security',
        'failed slack-approvers Slack answered missing_scope',
        'failed test-alert Could not post to C0SECURITY',
        'failed deliveries 1 message stuck',
      ),
    );
  });

  it('counts dead letters, and sends each back to where it came from', async () => {
    const fault = sb.faults.add({ action: 'GetParameters', when: ({ caller }) => caller !== 'cli' }, 'deny');
    const letters = { hints: '{"for":"hints"}', sweep: '{"for":"sweep"}', wake: '{"for":"wake"}' };
    for (const [queue, body] of Object.entries(letters)) sb.enqueue(queue, body);
    await sb.advance(HOUR + 10 * MINUTE);
    fault.remove();
    sb.enqueue('deadLetters', JSON.stringify({ DDBStreamBatchInfo: { shardId: 'shardId-1' } }));
    sb.enqueue('deadLetters', 'a stranger');
    const waiting = await sb.deadLetters();
    expect(waiting).toEqual(expect.arrayContaining(Object.values(letters)));
    expect((await doctor()).lines).toEqual(
      containing(
        'failed sweep The last sweep completed 1 hour ago',
        `failed dead-letters ${waiting.length} messages`,
      ),
    );

    const { lines } = await doctor(['--redrive']);
    expect(lines).toContainEqual(expect.stringContaining('Left 1 that came from none of our queues'));
    for (const [queue, body] of Object.entries(letters)) expect(await sb.queued(queue)).toContain(body);
    expect(await sb.queued('wake')).toContain('{"kind":"sweep"}');
    expect(await sb.deadLetters()).toEqual(['a stranger']);
  });

  it('fails a trail that logs only reads, and a disabled rule on the way from another Region', async () => {
    const rule = { Name: 'userdata-drift-forwarded-state', EventBusName: 'userdata-drift' };
    await sb.client(EventBridgeClient).send(new DisableRuleCommand(rule));
    const select = (ReadWriteType) =>
      sb
        .client(CloudTrailClient)
        .send(new PutEventSelectorsCommand({ TrailName: 'management', EventSelectors: [{ ReadWriteType }] }));
    await select('ReadOnly');
    const { lines } = await doctor();
    await select('All');
    expect(lines).toContainEqual(
      expect.stringContaining('failed events eu-west-1 Disabled on the bus userdata-drift'),
    );
    expect(lines).toContainEqual(expect.stringContaining('failed trail us-east-1 No trail logs write calls'));
  });

  it('fails the trail, rules, sources, agents and remedies, each by its own cause', async () => {
    await sb.ec2.launch({ userData: SCRIPT, tags: { 'userdata-drift:desired': 's3://unlisted/web.sh' } });
    await sb.sweep();
    await sb.client(CloudTrailClient).send(new StopLoggingCommand({ Name: 'management' }));
    await sb
      .client(EventBridgeClient, { region: OTHER })
      .send(new DeleteRuleCommand({ Name: 'userdata-drift-forward-tags' }));
    await sb
      .client(SSMClient, { region: OTHER })
      .send(new DeleteDocumentCommand({ Name: 'userdata-drift-run' }));
    await sb.client(SNSClient).send(new UnsubscribeCommand({ SubscriptionArn: subscription }));
    await sb.sources.createBucket('quiet', { events: false });
    const slack = { ...CONFIG.slack, apiUrl: sb.slack.apiUrl };
    const notify = { eventBus: 'mistyped' };
    const sources = { buckets: ['quiet', 'gone'] };
    await sb.sources.putParameter(
      '/userdata-drift/config',
      JSON.stringify({ ...CONFIG, slack, sources, notify }),
    );
    sb.guests.set(web, { agent: 'offline' });
    const table = {
      name: sb.deployment.table,
      client: DynamoDBDocumentClient.from(sb.client(DynamoDBClient)),
    };
    await transact(table, [
      putOwedStart(table, {
        region: sb.region,
        instanceId: web,
        approvalId: 'a',
        launchTime: 0,
        stoppedAt: 0,
        dueAt: 0,
      }),
    ]);

    const { lines } = await doctor();
    expect(lines.filter((line) => !line.includes('dead-letters'))).toEqual(
      containing(
        'failed trail us-east-1',
        'failed trail eu-west-1',
        'failed events us-east-1 Missing from the bus default in us-east-1: userdata-drift-objects',
        'failed events eu-west-1 Missing from the bus default in eu-west-1: userdata-drift-forward-tags',
        'failed event-bus There is no bus mistyped',
        'unlisted',
        'warning source-bucket The bucket quiet sends no events',
        'failed source-bucket There is no bucket gone',
        `failed ssm us-east-1 The agent is not online on ${web}`,
        'failed ssm eu-west-1 There is no document',
        `failed remedies A remedy left stopped: ${web}`,
        'warning alarms Nobody would hear an alarm',
      ),
    );
  });
});
