import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { buttonsOf, HOUR, MINUTE, SLACK, SLACK_CONFIG, textOf } from '../../sandbox/index.ts';
import { alertHelpers, GRACE, NEXT_EDIT, script } from '../support/alerts.ts';
import { useSandbox } from '../support/sandbox.ts';

const SECURITY = 'U0CAROL';
const DATA_CHANNEL = 'C0DATA';

const sb = useSandbox({
  config: {
    mode: 'remediate',
    slack: { ...SLACK_CONFIG, securityChannel: SLACK.securityChannel, securityApprovers: [SECURITY] },
    teams: [{ name: 'data', tags: { team: 'data' }, channel: DATA_CHANNEL, approvers: [SLACK.userGroup] }],
    rollout: { afterCanary: 'continue', betweenWavesMinutes: 0 },
    expiry: { buttonHours: 1 },
    digest: { enabled: false },
  },
});
const { launch, inSync, outdated, tamper, postAbout, postsAbout } = alertHelpers(sb);

const labels = (message) => buttonsOf(message).map(({ label }) => label);
const lastAnswer = () => sb.slack.ephemerals.at(-1)?.text;
const ranOn = (ids: string[]) =>
  sb.commands.map(({ InstanceId }) => InstanceId).filter((id) => ids.includes(id));

beforeAll(() => sb.sweep());

afterEach(async () => {
  expect(sb.denials).toEqual([]);
  expect(await sb.deadLetters()).toEqual([]);
});

describe('an approval', () => {
  test('made when the message listed 3 instances never covers those added later', async () => {
    const first = await outdated('web', 3);
    const message = postAbout('web');
    const later = await launch('web', 2);
    await sb.advance(GRACE);
    expect(textOf(message)).toContain('outdated on 5 instances');
    expect(message.edits[0]?.text).toContain('outdated on 3 instances');

    await sb.slack.click(message, 'approve:run', SLACK.approver, { edit: 0 });
    await sb.advance(MINUTE);
    const [progress, call] = sb.slack.thread(message);
    expect(textOf(progress)).toContain(`*Run now* for 3 instances, approved by <@${SLACK.approver}>`);
    expect(textOf(call)).toContain('is waiting for you');
    expect(labels(message)).toContain('Stop');

    await sb.slack.click(progress, 'Continue');
    await sb.advance(2 * MINUTE);
    expect(ranOn([...first, ...later]).sort()).toEqual(first.sort());
    expect(textOf(progress)).toContain('3 done');
    expect(textOf(call)).toContain('waited for Continue. That wait is over.');
    expect(`${call.text} ${textOf(call)}`).not.toMatch(/waiting|<@/);
    expect(textOf(postAbout('web'))).toMatch(/outdated on 2 instances[\s\S]*3 of 5 closed:\* 3 patched/);

    await sb.slack.click(message, 'approve:run', SLACK.secondApprover, { edit: 0 });
    expect(lastAnswer()).toMatch(/Nothing was done.*already approved/);
  });

  test('can be stopped from the alert, which then offers the rest again', async () => {
    const ids = await outdated('api', 2);
    const message = postAbout('api');
    await sb.slack.click(message, 'approve:run');
    await sb.advance(MINUTE);
    expect(labels(message)).toEqual(['Stop']);

    await sb.slack.click(message, 'Stop', SLACK.outsider);
    expect(lastAnswer()).toContain('You are not an approver');
    await sb.slack.click(message, 'Stop', SLACK.secondApprover);
    await sb.advance(MINUTE);
    expect(ranOn(ids)).toHaveLength(1);
    expect(textOf(sb.slack.thread(message)[0])).toContain('Cancelled by bob');
    expect(labels(message)).toContain('Run now');
  });

  test('that fails is said in the channel, with a mention', async () => {
    const broken = '#!/bin/sh\nexit 3\n';
    await inSync('cache');
    await sb.guests.allow(broken);
    await sb.publish('cache', broken);
    await sb.advance(GRACE);
    const message = postAbout('cache');
    await sb.slack.click(message, 'approve:run');
    await sb.advance(MINUTE);

    const loud = sb.slack.thread(message).filter(({ broadcast }) => broadcast);
    expect(loud.map(({ text }) => text)).toEqual([expect.stringMatching(/<@U0ALICE>.*has failed/)]);
    expect(postsAbout('cache').at(-1)?.text).toMatch(/<@U0ALICE>.*failed on 1 instance/);
    expect(message.text).toContain('Superseded');
  });
});

describe('a click', () => {
  test('counts only if it is signed, recent, from the workspace and by an approver', async () => {
    await outdated('queue', 1, { team: 'data' });
    const message = postAbout('queue');
    expect(message.channel).toBe(DATA_CHANNEL);
    const accept = (user: string, overrides = {}) => sb.slack.click(message, 'Accept', user, overrides);

    expect(await accept(SLACK.approver, { signingSecret: 'wrong' })).toMatchObject({ status: 401 });
    expect(await accept(SLACK.approver, { ageMs: 6 * MINUTE })).toMatchObject({ status: 401 });
    expect(await accept(SLACK.approver, { workspace: 'T0OTHER' })).toMatchObject({ status: 403 });
    await accept(SLACK.outsider);
    expect(lastAnswer()).toContain(`You are not an approver for this. Ask <!subteam^${SLACK.userGroup}>`);
    sb.slack.fail({ status: 503 }, { method: 'usergroups.users.list', times: 1 });
    await accept(SLACK.approver);
    expect(lastAnswer()).toContain('could not be checked');
    await sb.advance(NEXT_EDIT);
    expect(sb.slack.thread(message)).toEqual([]);

    await accept(SLACK.approver);
    await sb.advance(NEXT_EDIT);
    expect(textOf(message)).toMatch(/Accepted: user data was outdated[\s\S]*Accepted by `alice/);
    expect(labels(message)).toEqual([]);
  });

  test('on an offer that a newer version has overtaken says so', async () => {
    const ids = await outdated('mail');
    const message = postAbout('mail');
    await sb.publish('mail', script('mail', 3));
    await sb.advance(NEXT_EDIT);
    await sb.slack.click(message, 'approve:run', SLACK.approver, { edit: 0 });
    await sb.advance(NEXT_EDIT);
    expect(lastAnswer()).toContain('out of date');
    expect(ranOn(ids)).toEqual([]);
  });

  test('on an expired button says so and brings a new one', async () => {
    await outdated('batch');
    const message = postAbout('batch');
    await sb.advance(HOUR);
    await sb.slack.click(message, 'approve:snooze');
    expect(lastAnswer()).toContain('expired');
    await sb.advance(NEXT_EDIT);
    await sb.slack.click(message, 'approve:snooze');
    await sb.advance(NEXT_EDIT);
    expect(textOf(message)).toMatch(/Snoozed by `alice.* until/);
  });

  test('reaches no service that could change an instance', () => {
    const services = new Set(
      sb.calls
        .filter(({ caller }) => caller === 'slack')
        .map(({ service, action }) => (service === 'ssm' ? action : service)),
    );
    expect([...services].sort()).toEqual(['GetParameters', 'dynamodb', 's3', 'secretsmanager', 'sqs']);
  });
});

test('a critical edit goes to security with a mention, is announced as it spreads, and only they accept it', async () => {
  const [first, second] = await inSync('bastion', 2);
  const boothook = '#cloud-boothook\necho "``` <!channel>"\n';
  await tamper(first, boothook);
  await sb.settle();
  const message = postAbout('bastion');
  expect(message.channel).toBe(SLACK.securityChannel);
  expect(message.text).toContain(`<@${SECURITY}>`);
  expect(textOf(message)).toMatch(
    /Critical[\s\S]*mallory[\s\S]*\+#cloud-boothook[\s\S]*`-` is before the edit/,
  );
  expect(JSON.stringify(sb.slack.requests)).not.toContain('<!channel>');
  expect(labels(message)).not.toContain('Snooze 24 h');

  await tamper(second, boothook);
  await sb.advance(NEXT_EDIT);
  expect(sb.slack.thread(message)).toMatchObject([
    { broadcast: true, text: expect.stringContaining(`<@${SECURITY}>`) },
  ]);

  await sb.slack.click(message, 'Accept', SLACK.approver);
  expect(lastAnswer()).toContain(`Ask <@${SECURITY}>`);
  await sb.slack.click(message, 'Accept', SECURITY);
  await sb.advance(NEXT_EDIT);
  expect(message.text).toContain('Accepted: critical user data change on 2 instances');
});

test('an alert whose instance can no longer be checked stays open, and says why it has no buttons', async () => {
  const [id] = await outdated('lost');
  await sb.ec2.tag(id, { 'userdata-drift:desired': 'missing' });
  await sb.advance(NEXT_EDIT);
  const message = postAbout('lost');
  expect(textOf(message)).toMatch(/is outdated[\s\S]*1 instance cannot be checked just now.*missing/);
  expect(labels(message)).toEqual([]);
});

test('per-host content in one release is one message, with an example diff and the Terraform lines', async () => {
  const hosts = ['host-a', 'host-b'];
  for (const host of hosts) await inSync(host);
  for (const host of hosts) {
    const address = encodeURIComponent(`aws_instance.host["${host}"]`);
    await sb.publish(host, script(host, 2), { metadata: { release: 'r42', 'terraform-address': address } });
  }
  await sb.advance(GRACE);
  const text = textOf(postAbout('r42'));
  expect(text).toContain('outdated on 2 instances');
  expect(text).toContain('This is one example');
  expect(text).toContain(`terraform apply -replace='aws_instance.host["host-b"]'`);
});

test('a critical alert whose instance is terminated is not called resolved', async () => {
  const [id] = await inSync('doomed');
  await tamper(id, '#cloud-boothook\necho doomed\n');
  await sb.settle();
  await sb.ec2.terminate(id);
  await sb.advance(NEXT_EDIT);
  expect(textOf(postAbout('doomed'))).toMatch(
    /Closed: critical[\s\S]*Nobody accepted the change on 1 instance/,
  );
});

test('a stopped Terraform instance that loses its public IP is no alert', async () => {
  await sb.publish('edge', script('edge', 1), { metadata: { 'terraform-address': 'aws_instance.edge' } });
  const tags = { Name: 'edge', 'userdata-drift:desired': 'edge' };
  const id = await sb.ec2.launch({ userData: script('edge', 1), tags, publicIp: true });
  await sb.settle();
  await sb.ec2.stop(id);
  await sb.advance(GRACE);
  expect(postsAbout('edge')).toEqual([]);
});
