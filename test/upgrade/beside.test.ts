// The release's bundles write to the same table as today's: people keep old CLIs, and a remedy that is under way
// during an upgrade ends on the code that it began with.
import { beforeAll, expect, it } from 'vitest';
import { MINUTE, SLACK, textOf } from '../../sandbox/index.ts';
import { remedyHelpers, script } from '../support/remedies.ts';
import { useSandbox } from '../support/sandbox.ts';
import { buildRelease } from './release.ts';
import { CONFIG, fromSource, UNDER_RULE } from './scenario.ts';

const dist = buildRelease();
const sb = useSandbox({ config: CONFIG });
const t = remedyHelpers(sb);
beforeAll(() => sb.sweep());

const oldCli = (...args: string[]) => sb.cli(args, { dist });
const postsAbout = (id: string) => sb.slack.posts().filter((message) => textOf(message).includes(id));
const verdictOn = async (id: string) => {
  const { assessment } = await t.row(id);
  return [assessment.status, assessment.critical];
};

async function withOld(name: string, work: () => Promise<unknown>) {
  await sb.lambda(name).useBuild(dist);
  try {
    await work();
  } finally {
    await sb.lambda(name).useBuild();
  }
}

it("ends a rollout on the release's remediate, beside today's check and dispatch", async () => {
  const { ids, id } = await t.outdated({ size: 2 });
  const alerts = postsAbout(id).length;
  await withOld('remediate', async () => {
    await sb.slack.click(postsAbout(id)[0], 'Run now');
    await sb.advance(3 * MINUTE);
  });
  await sb.sweep();
  expect([ids.map(t.runs), await Promise.all(ids.map(t.status))]).toEqual([
    [1, 1],
    ['patched', 'patched'],
  ]);
  expect([alerts, postsAbout(id).length]).toEqual([1, 1]);
});

it("keeps a critical edit behind a lost source when the release's code rewrites the row", async () => {
  await t.publish('edited', script('edited v1'));
  const id = await sb.ec2.launch(fromSource('edited'));
  await sb.settle();
  await sb.ec2.edit(id, '#cloud-boothook\n#!/bin/sh\necho planted\n', { as: { user: 'bob' } });
  await sb.advance(3 * MINUTE);
  await sb.ec2.tag(id, { 'userdata-drift:desired': 'not-published' });
  await sb.sweep();
  await sb.sweep();
  const [before, verdict, posts] = [await t.row(id), await verdictOn(id), postsAbout(id).length];

  await withOld('check', async () => {
    await sb.ec2.stop(id);
    await sb.ec2.start(id);
    await sb.advance(3 * MINUTE);
  });
  expect((await t.row(id)).version).toBeGreaterThan(before.version);
  await sb.sweep();
  await sb.advance(MINUTE);
  expect([await verdictOn(id), postsAbout(id).length]).toEqual([verdict, posts]);
  const critical = postsAbout(id).filter(({ channel }) => channel === SLACK.securityChannel);
  expect(critical.map(textOf)).toEqual([expect.not.stringContaining('Resolved')]);
  expect((await t.row(id)).knowledge.changes).toMatchObject([
    { critical: true, write: { actor: { name: 'bob (IAM user)' } } },
  ]);
});

it("honours a snooze and an accept from the release's CLI", async () => {
  const { ids, id } = await t.outdated({ size: 2 });
  expect((await oldCli('snooze', ids[0], '--for', '3d')).code).toBe(0);
  expect((await oldCli('accept', ids[1])).code).toBe(0);
  await sb.sweep();
  const { instances } = (await sb.cli(['status', ...ids, '--json'])).json();
  const quiet = ids.map((each) => instances.find(({ instanceId }) => instanceId === each).quiet);
  expect([quiet, postsAbout(id).length]).toEqual([['snoozed', 'accepted'], 1]);
});

it("remembers a Cancel from the release's CLI, also when the same bytes are uploaded again", async () => {
  await t.publish('ruled', script('ruled v2'));
  const id = await sb.ec2.launch(fromSource('ruled', UNDER_RULE));
  await sb.settle();
  const scheduled = (await sb.items()).find(({ pk, state }) => pk === 'APPROVALS' && state === 'scheduled');
  expect((await oldCli('cancel', scheduled.id)).code).toBe(0);
  await sb.settle();
  await t.publish('ruled', script('ruled v2'));
  await sb.sweep();
  await sb.advance(8 * MINUTE);
  expect(t.runs(id)).toBe(0);
});

it("leaves nothing that the release's CLI cannot read", async () => {
  const ids = (result) =>
    result
      .json()
      .instances.map(({ instanceId }) => instanceId)
      .sort();
  const status = ['status', '--all', '--json'];
  const known = ids(await sb.cli(status));
  expect(ids(await oldCli(...status))).toEqual(known);
  const entries = (result) => result.json().entries.length;
  expect(entries(await oldCli('history', '--json'))).toBe(entries(await sb.cli(['history', '--json'])));
  for (const args of [['approvals', '--json'], ...known.map((id) => ['show', id, '--json'])])
    expect((await oldCli(...args)).json(), args.join(' ')).not.toHaveProperty('error');
  expect([sb.denials, await sb.deadLetters()]).toEqual([[], []]);
});
