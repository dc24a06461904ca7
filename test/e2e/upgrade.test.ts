// Opens what the release stored, with today's code. The tests run in order, as one history.
import { omit } from 'es-toolkit';
import { beforeAll, describe, expect, it } from 'vitest';
import { MINUTE, SLACK, textOf } from '../../sandbox/index.ts';
import { remedyHelpers } from '../support/remedies.ts';
import { useSandbox } from '../support/sandbox.ts';
import { readRecording } from '../upgrade/recording.ts';
import { restore } from '../upgrade/restore.ts';
import { fromSource, script, UNDER_RULE } from '../upgrade/scenario.ts';

const recording = readRecording();
const sb = useSandbox({ config: recording.deployment.config, startAt: recording.deployment.recordedAt });
const t = remedyHelpers(sb);
beforeAll(() => restore(sb, recording));

const idsOf = (name: string): string[] =>
  recording.instances
    .filter(({ tags }) => tags.Name === name)
    .map(({ id }) => id)
    .sort();
const idOf = (name: string) => idsOf(name)[0];
const alertAbout = (name: string) =>
  sb.slack.posts().findLast((message) => textOf(message).includes(idOf(name)));
const recordedApproval = (name: string) =>
  recording.table.find(({ pk, target }) => pk.startsWith('REMEDY#JOBS') && target.instanceId === idOf(name))
    .approvalId;

/** The recording caught these in the middle of a remedy, so they move on by themselves. */
const UNDER_WAY = [...idsOf('rollout'), ...idsOf('restarting')];

/** Sentences for people, which may be reworded. */
const PROSE = ['reason', 'ranEvidence'];

const verdictsIn = ({ instances }) =>
  instances
    .filter(({ instanceId }) => !UNDER_WAY.includes(instanceId))
    .map((instance) => omit(instance, PROSE));

const status = async () => (await sb.cli(['status', '--all', '--json'])).json();

async function giveRulesTime() {
  await sb.sweep();
  await sb.advance(8 * MINUTE);
}

it('shows the same statuses and history', async () => {
  const instances = recording.status.instances.map((instance) => omit(instance, PROSE));
  expect(await status()).toMatchObject({ ...recording.status, instances });
  expect((await sb.cli(['history', '--json'])).json()).toMatchObject(recording.history);
});

it('stays paused until someone resumes, and then ends the rollout', async () => {
  await sb.advance(10 * MINUTE);
  await sb.sweep();
  await sb.advance(2 * MINUTE);
  expect(idsOf('rollout').map(t.runs)).toEqual([1, 1, 1, 0, 0]);

  await sb.cli(['resume']);
  expect(await t.finish(recordedApproval('rollout'))).toMatchObject({ state: 'done', counts: { done: 5 } });
  expect(idsOf('rollout').map(t.runs)).toEqual([1, 1, 1, 1, 1]);
});

it('has started the instance that the release had stopped, and written nothing during the pause', async () => {
  const { remarks } = await t.finish(recordedApproval('restarting'));
  expect(remarks[0].why).toBe('It was restarted, but not rewritten. Remedies were paused.');
  const id = idOf('restarting');
  expect([await t.state(id), await t.stored(id), t.runs(id)]).toEqual([
    'running',
    script('restarting v1'),
    0,
  ]);
});

it('keeps every status through sweeps, and sends no alert again', async () => {
  await giveRulesTime();
  await sb.sweep();
  expect(verdictsIn(await status())).toMatchObject(verdictsIn(recording.status));

  const atRest = recording.instances.map(({ id }) => id).filter((id) => !UNDER_WAY.includes(id));
  const namesOneAtRest = (text: string) => atRest.some((id) => text.includes(id));
  const quietThreads = recording.slack
    .filter((message) => namesOneAtRest(textOf(message)))
    .map(({ ts }) => ts);
  const added = sb.slack.messages.slice(recording.slack.length);
  expect(added.filter(({ threadTs }) => !threadTs || quietThreads.includes(threadTs)).map(textOf)).toEqual(
    [],
  );
  const events = sb.calls
    .filter(({ action }) => action === 'PutEvents')
    .flatMap(({ params }) => params.Entries);
  expect(events.length).toBeGreaterThan(0);
  expect(events.map(({ Detail }) => Detail).filter(namesOneAtRest)).toEqual([]);
});

it('honours a button that is already in Slack', async () => {
  const alert = alertAbout('open');
  // Today's code may have drawn the message again. The release's rendering is then its first edit.
  await sb.slack.click(alert, 'Run now', SLACK.approver, alert.edits.length > 0 ? { edit: 0 } : {});
  await sb.advance(2 * MINUTE);
  expect(t.runs(idOf('open'))).toBe(1);
});

it('lets a second person complete an approval', async () => {
  const alert = alertAbout('needs-second');
  expect(t.runs(idOf('needs-second'))).toBe(0);
  await sb.slack.click(alert, 'Run now', SLACK.secondApprover, alert.edits.length > 0 ? { edit: 0 } : {});
  await sb.advance(2 * MINUTE);
  expect(t.runs(idOf('needs-second'))).toBe(1);
});

it('writes the pending store at the next stop', async () => {
  const id = idOf('pending-store');
  await sb.ec2.stop(id);
  await sb.advance(12 * MINUTE);
  expect(await t.stored(id)).toBe(script('pending-store v2'));
});

describe('a rule', () => {
  const runs = (name: string) => idsOf(name).map(t.runs);
  const STOPPED = { cancelled: [0, 0], 'cancelled-release': [0, 0], failed: [1, 0] };
  const runsOfStopped = () => Object.fromEntries(Object.keys(STOPPED).map((name) => [name, runs(name)]));

  it('stays cancelled or failed for new instances too, and has only the rest of its cap', async () => {
    const newcomers = await Promise.all(
      Object.keys(STOPPED).map((name) => sb.ec2.launch(fromSource(name, UNDER_RULE))),
    );
    const capped = await sb.ec2.launchMany(3, fromSource('capped', UNDER_RULE));
    await giveRulesTime();
    await giveRulesTime();
    expect(runsOfStopped()).toEqual(STOPPED);
    expect(newcomers.map(t.runs)).toEqual([0, 0, 0]);
    expect([runs('capped'), capped.map(t.runs).sort()]).toEqual([
      [1, 1],
      [0, 0, 1],
    ]);
  });

  it('does not start afresh when the same bytes are uploaded again', async () => {
    const sent = sb.commands.length;
    for (const name of [...Object.keys(STOPPED), 'capped']) {
      const { body, metadata } = recording.bucket.findLast(({ key }) => key === `desired/${name}`);
      await sb.publish(name, body, { metadata });
    }
    await giveRulesTime();
    expect(runsOfStopped()).toEqual(STOPPED);
    expect(sb.commands.slice(sent)).toEqual([]);
  });
});

it('was denied nothing, and logged no error', async () => {
  expect([sb.denials, await sb.deadLetters()]).toEqual([[], []]);
  expect(sb.logs.filter(({ line }) => line.includes('"level":"ERROR"'))).toEqual([]);
});
