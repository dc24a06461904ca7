// For each promise that a history can break, the shortest one that puts it to the test. mutations.ts runs these.
import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../sandbox/index.ts';
import { runBatch } from './batch.ts';
import { DETECT_ONLY, MEMBER } from './config.ts';
import { edit, type Plan, type Step } from './plan.ts';
import { CALM, type Weather } from './weather.ts';

const publish: Step = { do: 'publish', what: 'script' };
const run: Step = { do: 'press', button: 'run', by: 'approver' };

/** An alert may be posted with its first instance alone, after 15 s of grace. An edit adds the others 10 s later. */
const UNTIL_ALERT_IS_COMPLETE = 40 * SECOND;

async function play(plan: Partial<Plan>, weather: Partial<Weather> = {}, lastBeat: Partial<Weather> = {}) {
  const { steps = [] } = plan;
  const { failures, totals } = await runBatch({
    seed: 0,
    plans: [
      {
        seed: 0,
        source: 'published',
        platform: 'linux',
        regions: 'home',
        instances: 1,
        steps,
        belated: [],
        unannounced: [],
        ...plan,
      },
    ],
    weather: steps.map((_, beat) => ({
      ...CALM,
      lasts: steps[beat + 1]?.do === 'press' ? UNTIL_ALERT_IS_COMPLETE : 25 * SECOND,
      ...weather,
      ...(beat === steps.length - 1 && lastBeat),
    })),
  });
  if (failures.length > 0) throw new Error(failures.join('\n\n'));
  return totals;
}

test('1: one sweep finds a new version whose event was lost', async () => {
  expect(await play({ unannounced: [publish] })).toMatchObject({
    'step: publish': 1,
    'settled as: in-sync': 1,
  });
});

test('2: an instance that cannot be read is unknown, and its neighbour is still judged', async () => {
  const unannounced: Step[] = [{ do: 'deny-reads', on: 0 }, { do: 'stop', on: 0 }, publish];
  expect(await play({ instances: 2, unannounced })).toMatchObject({ 'step: deny-reads': 1 });
});

test('3: an alert outlasts a Slack outage, and is posted once', async () => {
  const totals = await play({ steps: [publish] }, { slack: { status: 503 }, lasts: 2 * MINUTE });
  expect(totals['Slack requests failed']).toBeGreaterThan(0);
});

test('an alert stands, once, when dispatch dies just after recording its post', async () => {
  const totals = await play(
    { steps: [...edit(0, 'boothook', 'original'), publish] },
    { events: 'drop', lasts: 6 * MINUTE },
    {
      events: 'deliver',
      sweep: true,
      outage: { service: 'dynamodb', containing: '"evidence"', fault: 'crash-after' },
    },
  );
  expect(totals).toMatchObject({ 'alert: critical': 1, 'Slack requests failed': 0 });
  expect(totals['AWS fault: crash-after']).toBeGreaterThan(0);
});

test('4: a version published while the canary bakes stops the rollout', async () => {
  expect(await play({ instances: 2, steps: [publish, run, publish] })).toMatchObject({
    'effect: run, by a person': 1,
  });
});

test('5: a command whose response is lost is not sent again', async () => {
  const totals = await play(
    { steps: [publish, run] },
    { outage: { action: 'SendCommand', fault: 'lose-response' } },
  );
  expect(totals).toMatchObject({ 'effect: run, by a person': 1, 'settled as: patched': 1 });
});

test('6: a rollback closes a finding only after a fresh read', async () => {
  const totals = await play({ steps: [publish, { do: 'publish', what: 'earlier' }] });
  expect(totals).toMatchObject({ 'settled as: in-sync': 1 });
});

test('7: an invalid version is not stored', async () => {
  const store: Step = { do: 'press', button: 'store', by: 'approver' };
  const totals = await play({ steps: [{ do: 'publish', what: 'invalid' }, store, { do: 'stop', on: 0 }] });
  expect(totals).toMatchObject({ 'step: press': 1 });
});

test('8: a changed password is shown nowhere', async () => {
  expect(await play({ steps: edit(0, 'script') })).toMatchObject({ 'settled as: modified': 1 });
});

test("15: a member's tag does not fetch a name that is not shared with it", async () => {
  const totals = await play({ member: MEMBER, steps: [{ do: 'retag', on: 0, to: 'unshared' }] });
  expect(totals).toMatchObject({ 'settled as: unknown': 1 });
});

test('15: an approval leaves out the member that only detects', async () => {
  const totals = await play({ member: DETECT_ONLY, alsoAtHome: true, instances: 2, steps: [publish, run] });
  expect(totals).toMatchObject({ 'effect: run, by a person': 1, 'settled as: outdated': 1 });
});

test("12: a member's critical edit stays one alert when its lost source is accepted", async () => {
  const steps: Step[] = [
    { do: 'retag', on: 0, to: 'none' },
    ...edit(0, 'boothook'),
    { do: 'press', button: 'accept', by: 'approver', about: 'unknown' },
  ];
  const totals = await play({ member: MEMBER, steps }, { lasts: 6 * MINUTE, sweep: true });
  expect(totals).toMatchObject({ 'decision: accept of unknown': 1, 'alert: critical': 1 });
});
