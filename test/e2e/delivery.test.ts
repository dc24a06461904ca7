import { CreateTopicCommand, SNSClient } from '@aws-sdk/client-sns';
import { GetParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { CONFIG_PARAMETER } from '../../core/model/deployment.ts';
import {
  ACCOUNT,
  buttonsOf,
  HOUR,
  MINUTE,
  SECOND,
  SLACK,
  SLACK_CONFIG,
  textOf,
} from '../../sandbox/index.ts';
import { alertHelpers, GRACE, NEXT_EDIT, script } from '../support/alerts.ts';
import { useSandbox } from '../support/sandbox.ts';

const DATA_CHANNEL = 'C0DATA';
const EDIT = '#!/bin/sh\necho edited\n';

const sb = useSandbox({
  concurrent: true,
  config: {
    mode: 'remediate',
    slack: { ...SLACK_CONFIG, secondApprover: true },
    teams: [{ name: 'data', tags: { team: 'data' }, channel: DATA_CHANNEL }],
    notify: { topicArn: `arn:aws:sns:us-east-1:${ACCOUNT}:alerts`, eventBus: 'default' },
  },
});
const { addRule, launch, inSync, outdated, outdatedUnderRule, tamper, postAbout, postsAbout } =
  alertHelpers(sb);

const sent = (action: string) =>
  sb.calls.filter((call) => call.caller === 'dispatch' && call.action === action && call.status === 200);
const eventsAbout = (id: string) =>
  sent('PutEvents')
    .map(({ params }) => JSON.parse(params.Entries[0].Detail))
    .filter(({ instances }) => instances?.some(({ instanceId }) => instanceId === id));
const digests = () => sb.slack.posts(SLACK.channel).filter(({ text }) => text.startsWith('Still open'));
const undelivered = () =>
  Number([...JSON.stringify(sb.logs).matchAll(/UndeliveredAlerts\\*":(\d+)/g)].at(-1)?.[1]);

async function changeConfig(changes: object) {
  const ssm = sb.client(SSMClient);
  const { Parameter } = await ssm.send(new GetParameterCommand({ Name: CONFIG_PARAMETER }));
  const Value = JSON.stringify({ ...JSON.parse(Parameter.Value), ...changes });
  await ssm.send(new PutParameterCommand({ Name: CONFIG_PARAMETER, Value, Type: 'String', Overwrite: true }));
  await sb.advance(MINUTE);
}

beforeAll(() => sb.client(SNSClient).send(new CreateTopicCommand({ Name: 'alerts' })));

afterEach(async () => {
  expect(sb.denials).toEqual([]);
  expect(await sb.deadLetters()).toEqual([]);
});

test('the first sweep posts one summary, with each cause and its buttons in the thread', async () => {
  sb.events.setFate('drop');
  for (const name of ['old-a', 'old-b']) {
    await sb.publish(name, script(name, 2));
    await launch(name, 2);
  }
  await sb.sweep();
  await sb.advance(MINUTE);
  const [summary, ...others] = sb.slack.posts();
  expect(others).toEqual([]);
  expect(textOf(summary)).toMatch(/watching 4 instances[\s\S]*4 outdated[\s\S]*old-/);
  expect(sb.slack.thread(summary).map((reply) => buttonsOf(reply).length > 0)).toEqual([true, true]);
  expect(sent('Publish')).toHaveLength(1);

  sb.events.setFate('deliver');
  const noAddress = sb.slack.fail({ status: 503 }, { method: 'auth.test' });
  await launch('old-a');
  await sb.advance(GRACE);
  expect(postAbout('old-a').text).toContain('outdated on 3 instances');
  expect(sb.slack.thread(summary).map(textOf).join()).toContain('has moved to the channel');
  expect(noAddress.hits).toBeGreaterThan(0);
});

test('a planted secret appears in no request to Slack, log line, queue message, event or table item', async () => {
  const secrets = ['tr0ub4dor-first-Zq81', 'tr0ub4dor-second-Kp27', 'tr0ub4dor-third-Wm63'];
  const [first, second, third] = secrets.map((secret) => `#!/bin/sh\nDB_PASSWORD=${secret}\n`);
  await sb.guests.allow(second);
  await sb.publish('db', first);
  const tags = { Name: 'db', 'userdata-drift:desired': 'db', 'userdata-drift:allow': 'run' };
  const id = await sb.ec2.launch({ userData: first, tags });
  await sb.settle();
  await sb.publish('db', second);
  await sb.advance(GRACE);
  const message = postAbout('db');
  expect(textOf(message)).toMatch(/secret[\s\S]*DB_PASSWORD=\[masked\]/);

  await sb.slack.click(message, 'approve:run');
  await sb.advance(NEXT_EDIT);
  const [approval, call] = sb.slack.thread(message);
  expect(call.text).toMatch(new RegExp(`^<@${SLACK.secondApprover}> `));
  expect(JSON.parse(sent('Publish').at(-1).params.Message).email).toMatch(/userdata-drift approve \w{24} /);
  await sb.slack.click(approval, 'Approve too');
  expect(sb.slack.ephemerals.at(-1)?.text).toContain('needs someone else');
  await sb.slack.click(approval, 'Approve too', SLACK.secondApprover);
  await sb.advance(MINUTE);
  expect(message.text).toContain('Resolved');

  // The line is cut in the middle of where the secret was.
  await tamper(id, `${third}echo ${'x '.repeat(80)}; API_TOKEN=${secrets[2]}\n`);
  await sb.advance(NEXT_EDIT);
  expect(postsAbout('db')).toHaveLength(2);

  const everything = JSON.stringify(sb.slack.requests) + (await sb.traces());
  expect(everything).toContain('Alert Opened');
  expect(everything).not.toContain('tr0ub');
  for (const content of [first, second])
    expect(everything).not.toContain(Buffer.from(content).toString('base64'));
  expect(await sb.traces()).not.toMatch(
    new RegExp(`${sb.slack.secrets.botToken}|${sb.slack.secrets.signingSecret}`),
  );
});

test('an hour-long outage ends with every alert delivered, even one that closed meanwhile', async () => {
  const [edited] = await inSync('edited');
  const [reverted] = await inSync('reverted');
  const outage = sb.slack.fail({ status: 503 });
  await outdated('behind');
  await tamper(edited, `${EDIT}# 1`);
  await tamper(reverted, `${EDIT}# 2`);
  await sb.advance(MINUTE);
  await sb.ec2.modify(reverted, script('reverted', 1));
  await sb.advance(HOUR);
  await sb.sweep();
  // A digest may have fallen due as well.
  await expect.poll(undelivered).toBeGreaterThanOrEqual(3);
  expect(eventsAbout(reverted).map(({ type }) => type)).toEqual(['Alert Opened', 'Alert Closed']);

  outage.remove();
  await sb.advance(6 * MINUTE);
  expect(postAbout('behind').text).toContain('outdated');
  expect(postAbout('edited').text).toContain('modified');
  expect(textOf(postAbout('reverted'))).toMatch(
    /Resolved: user data was modified[\s\S]*mallory[\s\S]*echo edited/,
  );
  await sb.sweep();
  await expect.poll(undelivered).toBe(0);
});

describe('nothing is lost to', () => {
  test('a 429, whose Retry-After is obeyed', async () => {
    const [id] = await inSync('limited');
    await tamper(id, EDIT);
    sb.slack.fail({ retryAfter: 90 }, { times: 1 });
    await sb.advance(2 * MINUTE);
    const [refused, posted] = sb.slack.requests.filter(({ args }) => args.text?.includes('(limited)'));
    expect([refused.status, posted.status]).toEqual([429, 200]);
    expect(posted.time - refused.time).toBeGreaterThanOrEqual(90 * SECOND);
    expect(postsAbout('limited')).toHaveLength(1);
  });

  test('a revoked token', async () => {
    const revoked = sb.slack.fail({ error: 'token_revoked' });
    await outdated('revoked');
    expect(JSON.stringify(await sb.items())).toContain('Reinstall the app');
    revoked.remove();
    await sb.advance(2 * MINUTE);
    expect(postsAbout('revoked')).toHaveLength(1);
  });

  test('a missing channel or a failing topic, which hold up nothing else', async () => {
    sb.slack.brokenChannels.set(DATA_CHANNEL, 'channel_not_found');
    const denied = sb.faults.add({ service: 'sns' }, 'deny');
    const [id] = await outdated('stranded', 1, { team: 'data' });
    await outdated('elsewhere');
    expect(postsAbout('elsewhere')).toHaveLength(1);
    expect(postsAbout('stranded')).toEqual([]);
    expect(eventsAbout(id)).toMatchObject([{ version: 1, status: 'outdated', team: 'data', open: 1 }]);

    sb.slack.brokenChannels.clear();
    denied.remove();
    await sb.advance(6 * MINUTE);
    expect(postAbout('stranded').channel).toBe(DATA_CHANNEL);
    expect(sent('Publish').filter(({ params }) => params.Message.includes(id))).toHaveLength(1);
  });

  test('a deleted message', async () => {
    await outdated('deleted');
    sb.slack.deleteMessage(postAbout('deleted'));
    await launch('deleted');
    await sb.advance(GRACE);
    expect(postAbout('deleted').text).toContain('2 instances');
  });

  test('a crash just before the post', async () => {
    const [id] = await inSync('crashed');
    await tamper(id, EDIT);
    const crash = sb.faults.add({ caller: 'dispatch', action: 'BatchGetItem' }, 'crash-after', { times: 1 });
    await sb.advance(4 * MINUTE);
    expect(crash.hits).toBe(1);
    expect(postsAbout('crashed')).toHaveLength(1);
  });
});

test('invocations that race post once, and edits are ten seconds apart', async () => {
  const ids = await inSync('raced', 3);
  await sb.ec2.stop(ids);
  for (const id of ids) {
    await sb.ec2.modify(id, EDIT);
    for (const _ of ids) await sb.enqueue('wake', '{"kind":"sweep"}');
    await sb.advance(SECOND);
  }
  await sb.advance(NEXT_EDIT);
  expect(postAbout('raced').text).toContain('3 instances');
  const [posted, edited] = sb.slack.requests.filter(({ args }) => args.text?.includes('(raced)'));
  expect(edited.time - posted.time).toBeGreaterThanOrEqual(10 * SECOND);
});

test('a cause that comes back gets a new message, and leaves nothing behind in between', async () => {
  const [id] = await inSync('again');
  await tamper(id, EDIT);
  await sb.advance(NEXT_EDIT);
  await sb.ec2.modify(id, script('again', 1));
  await sb.advance(NEXT_EDIT);
  const [{ alertId }] = eventsAbout(id);
  expect((await sb.items()).filter(({ pk, sk }) => pk === `MEMBERS#${alertId}` || sk === alertId)).toEqual(
    [],
  );

  await sb.ec2.modify(id, EDIT);
  await sb.advance(NEXT_EDIT);
  expect(postsAbout('again').map(({ text }) => text.startsWith('Resolved'))).toEqual([true, false]);
});

test('a digest lists what is open once a day, and a steady sweep costs dispatch a few calls', async () => {
  await sb.sweep();
  const before = digests().length;
  // More than a day, so that every button is renewed in this sweep and none in the next.
  await sb.advance(25 * HOUR);
  await sb.sweep();
  await sb.advance(MINUTE);
  expect(digests()).toHaveLength(before + 1);
  expect(textOf(digests().at(-1))).toMatch(
    /sandbox\.slack\.example\/archives\/C0ALERTS\/p\d+\|User data was modified/,
  );

  const [calls, requests] = [sb.calls.length, sb.slack.requests.length];
  await sb.sweep();
  expect(sb.slack.requests).toHaveLength(requests);
  const actions = sb.calls
    .slice(calls)
    .flatMap(({ caller, action }) => (caller === 'dispatch' ? [action] : []));
  expect(actions.length, actions.join()).toBeLessThanOrEqual(9);
});

test('replacing a broken channel in the config brings what it missed to the new one, and ends the failures', async () => {
  await outdated('rerouted', 1, { team: 'data' });
  const [id] = await inSync('missed', 1, { team: 'data' });
  // So that a digest is due.
  await sb.advance(25 * HOUR);
  await sb.slack.click(postAbout('rerouted'), 'approve:run');
  sb.slack.brokenChannels.set(DATA_CHANNEL, 'is_archived');
  await tamper(id, EDIT);
  await sb.settle();
  await sb.ec2.modify(id, script('missed', 1));
  await sb.sweep();
  const failing = async () => (await sb.items()).filter((item) => item.destinations?.slack?.failing);
  expect((await failing()).map(({ id }) => id.split('#')[0])).toEqual(
    expect.arrayContaining(['approval', 'digest', 'group']),
  );

  await changeConfig({ teams: [{ name: 'data', tags: { team: 'data' }, channel: 'C0NEW' }] });
  await sb.sweep();
  await sb.advance(6 * MINUTE);
  const texts = sb.slack.posts('C0NEW').map(({ text }) => text);
  expect(texts).toContain('User data is outdated on 1 instance (rerouted)');
  expect(texts).toContain('Resolved: user data was modified on 1 instance (missed)');
  expect(texts.join()).toContain('Run now for 1 instance');
  expect(texts.join()).not.toContain('Superseded');
  expect(await failing()).toEqual([]);
});

test("each destination gets a rule's notice once, with its earliest start and a way to cancel", async () => {
  await addRule();
  await outdatedUnderRule('ruled');
  await sb.advance(MINUTE);
  const [notice, ...others] = sb.slack.thread(postAbout('ruled'));
  expect(others).toEqual([]);
  expect(notice).toMatchObject({ broadcast: true, text: expect.stringContaining(`<@${SLACK.approver}>`) });
  expect(textOf(notice.edits[0])).toContain('Nothing starts before');
  expect(buttonsOf(notice).map(({ label }) => label)).toEqual(['Cancel']);

  const mails = sent('Publish').filter(({ params }) => params.Subject.endsWith('scheduled'));
  expect(mails.map(({ params }) => JSON.parse(params.Message).email)).toEqual([
    expect.stringMatching(/Nothing starts before[\s\S]*userdata-drift cancel \w{24}/),
  ]);
  const events = sent('PutEvents').map(({ params }) => JSON.parse(params.Entries[0].Detail));
  expect(events.filter(({ state }) => state === 'scheduled')).toMatchObject([
    { startsAfter: expect.any(String), cancelCommand: expect.stringContaining('cancel') },
  ]);
});
