import { gzipSync } from 'node:zlib';
import { afterEach, beforeAll, expect, test } from 'vitest';
import { HOUR, MINUTE, SLACK_CONFIG, textOf } from '../../sandbox/index.ts';
import { alertHelpers, GRACE, NEXT_EDIT, script } from '../support/alerts.ts';
import { useSandbox } from '../support/sandbox.ts';

const sb = useSandbox({
  config: {
    mode: 'remediate',
    regions: ['us-east-1', 'eu-west-1'],
    slack: SLACK_CONFIG,
    notify: { eventBus: 'default' },
    digest: { enabled: false },
  },
});
const { launch, inSync, outdated, tamper, postAbout, postsAbout } = alertHelpers(sb);

const eventsSince = (call: number, source: string) =>
  sb.calls
    .slice(call)
    .filter(({ caller, action, status }) => caller === 'dispatch' && action === 'PutEvents' && status === 200)
    .map(({ params }) => JSON.parse(params.Entries[0].Detail))
    .filter(({ instances }) => instances?.[0].name === source);
const storedMembers = async (name: string) =>
  (await sb.items()).filter((item) => String(item.pk).startsWith('MEMBERS#') && item.name === name).length;

beforeAll(async () => {
  await sb.reconfigure((config) => void config.regions.pop());
  await sb.sweep();
});

afterEach(async () => {
  expect(sb.denials).toEqual([]);
  expect(await sb.deadLetters()).toEqual([]);
});

test('content that was once slow to mask holds back neither its own critical alert nor another', async () => {
  const [[slow], [other]] = [await inSync('slow'), await inSync('other')];
  sb.paused.add('dispatch');
  await tamper(slow, gzipSync(`#cloud-boothook\n${`# mkpasswd${',-m'.repeat(280)}\n`.repeat(1000)}`));
  await tamper(other, '#cloud-boothook\necho other\n');
  await sb.advance(MINUTE);
  sb.paused.delete('dispatch');
  await sb.settle();
  expect(postAbout('slow').text).toContain('Critical');
  expect(textOf(postAbout('other'))).toMatch(/Critical[\s\S]*\+echo other/);
});

test('an alert goes out without a diff that cannot be read, and gets it later', async () => {
  const [id] = await inSync('unread');
  const denied = sb.faults.add({ caller: 'dispatch', action: 'GetObject' }, 'deny');
  await tamper(id, '#cloud-boothook\necho unread\n');
  await sb.advance(NEXT_EDIT);
  expect(textOf(postAbout('unread'))).toMatch(/Critical[\s\S]*The diff.* could not be prepared/);
  denied.remove();
  await sb.advance(2 * MINUTE);
  await sb.sweep();
  expect(textOf(postAbout('unread'))).toContain('+echo unread');
});

test('while Slack is down for hours the retries stay flat, and then the alert comes once, and works', async () => {
  await sb.advance(MINUTE);
  const outage = sb.slack.fail({ status: 503 });
  const [id] = await outdated('down');
  const triesPerHour = [];
  for (const _ of [1, 2, 3]) {
    const before = sb.slack.requests.length;
    for (const _ of [1, 2]) {
      await sb.advance(30 * MINUTE);
      await sb.sweep();
    }
    triesPerHour.push(
      sb.slack.requests.slice(before).filter(({ args }) => args.text?.includes('(down)')).length,
    );
  }
  expect(Math.max(...triesPerHour.slice(1))).toBeLessThanOrEqual(13);
  expect(Math.min(...triesPerHour)).toBeGreaterThan(0);

  sb.paused.add('dispatch');
  await sb.advance(40 * HOUR);
  sb.paused.delete('dispatch');
  await sb.settle();
  outage.remove();
  await sb.advance(6 * MINUTE);
  await sb.slack.click(postAbout('down'), 'approve:run');
  await sb.advance(2 * MINUTE);
  expect(sb.commands.filter(({ InstanceId }) => InstanceId === id)).toHaveLength(1);
});

test('an alert that never closes counts the instances that have come and gone, but does not keep them', async () => {
  const start = sb.calls.length;
  const [lasting] = await outdated('churn');
  const gone: string[] = [];
  async function comeAndGo(leave: (ids: string[]) => Promise<unknown>) {
    const ids = await launch('churn', 25);
    await sb.advance(GRACE);
    await leave(ids);
    await sb.advance(MINUTE);
    gone.push(...ids);
  }

  await comeAndGo((ids) => sb.ec2.terminate(ids));
  expect(await storedMembers('churn')).toBe(21);

  // A closing that EventBridge has not taken yet is kept.
  await comeAndGo(async (ids) => {
    sb.faults.add({ caller: 'dispatch', action: 'PutEvents' }, 'deny');
    await sb.ec2.terminate(ids);
  });
  expect(await storedMembers('churn')).toBe(46);
  sb.faults.clear();
  await sb.advance(6 * MINUTE);
  expect(await storedMembers('churn')).toBe(21);

  // These leave the alert alive, so it is not told when they are terminated.
  await comeAndGo(async (ids) => {
    await sb.cli(['accept', ...ids]);
    await sb.advance(MINUTE);
    await sb.ec2.terminate(ids);
  });
  const [last] = await launch('churn');
  await sb.advance(GRACE);
  expect(await storedMembers('churn')).toBe(22);
  expect(textOf(postAbout('churn'))).toContain('*75 of 77 closed:* 50 terminated, 25 accepted');

  const before = sb.calls.length;
  await sb.ec2.terminate([lasting, last]);
  await sb.advance(MINUTE);
  const closing = eventsSince(before, 'churn').at(-1);
  expect(closing).toMatchObject({ type: 'Alert Closed', open: 0, total: 77, parts: 1 });
  expect(closing.instances.length).toBeLessThanOrEqual(22);
  const reported = eventsSince(start, 'churn').flatMap(({ instances }) => instances);
  const closed = new Set(reported.filter(({ closedAt }) => closedAt).map(({ instanceId }) => instanceId));
  expect([...closed].sort()).toEqual([...gone, lasting, last].sort());
  expect(await storedMembers('churn')).toBe(0);

  await sb.ec2.launch({
    userData: script('churn', 1),
    tags: { Name: 'churn', 'userdata-drift:desired': 'churn' },
  });
  await sb.advance(GRACE);
  expect(eventsSince(before, 'churn').at(-1)).toMatchObject({ type: 'Alert Opened', open: 1, total: 1 });
  expect(postsAbout('churn')).toHaveLength(2);
});

test('a Region that is added later gets a first summary, with its alerts in the thread', async () => {
  await sb.publish('abroad', script('abroad', 2));
  sb.events.setFate('drop');
  const tags = { Name: 'abroad', 'userdata-drift:desired': 'abroad' };
  await sb.ec2.launch({ region: 'eu-west-1', userData: script('abroad', 1), tags });
  await sb.reconfigure((config) => void config.regions.push('eu-west-1'));
  for (const _ of ['first', 'second']) {
    await sb.sweep();
    await sb.advance(GRACE);
  }
  const summaries = sb.slack.posts().filter(({ text }) => text.includes('eu-west-1'));
  expect(summaries.map(({ text }) => text)).toEqual(['userdata-drift is watching 1 instance in eu-west-1']);
  expect(sb.slack.thread(summaries[0]).map(({ text }) => text)).toEqual([
    expect.stringContaining('(abroad)'),
  ]);
  expect(postsAbout('abroad')).toEqual([]);
});
