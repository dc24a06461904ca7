import { availableParallelism } from 'node:os';
import { chunk, range, Semaphore } from 'es-toolkit';
import { afterAll, test } from 'vitest';
import { runBatch } from './batch.ts';
import { BATCH_SIZE } from './config.ts';
import { randomPlan } from './plan.ts';
import { REQUIRED_TOTALS, type Totals } from './totals.ts';
import { randomWeather } from './weather.ts';

const FULL_RUN = 500;

const { CHAOS_SEED, CHAOS_HISTORIES = CHAOS_SEED ? BATCH_SIZE : FULL_RUN, CHAOS_ONLY } = process.env;
if (!/^\d+ [1-9]\d* \d+(,\d+)*$/.test(`${CHAOS_SEED ?? 0} ${CHAOS_HISTORIES} ${CHAOS_ONLY ?? 0}`)) {
  throw new Error('CHAOS_SEED, CHAOS_HISTORIES and CHAOS_ONLY take whole numbers, such as CHAOS_ONLY=3,137');
}

const firstOfBatch = (seed: number) => seed - (seed % BATCH_SIZE);

// A seed is replayed with its whole batch, since faults fall on the calls of all of them.
const first = firstOfBatch(Number(CHAOS_SEED ?? 0));
const batches = CHAOS_ONLY
  ? [CHAOS_ONLY.split(',').map(Number)]
  : chunk(range(first, first + Number(CHAOS_HISTORIES)), BATCH_SIZE);

// One more than there are cores: the SDK's back-off takes real time, which another batch can use.
const slots = new Semaphore(availableParallelism() + 1);
const totals: Totals = {};

for (const batch of batches) {
  const seed = firstOfBatch(batch[0] ?? 0);
  test.concurrent(`histories ${batch[0]} to ${batch.at(-1)} keep every promise`, async () => {
    await slots.acquire();
    const plans = batch.map(randomPlan);
    const result = await runBatch({ seed, plans, weather: randomWeather(seed) }).finally(() =>
      slots.release(),
    );
    for (const [name, count] of Object.entries(result.totals)) totals[name] = (totals[name] ?? 0) + count;
    if (result.failures.length > 0) throw new Error(result.failures.join('\n\n'));
  });
}

afterAll(() => {
  const lines = Object.keys(totals)
    .sort((a, b) => a.localeCompare(b))
    .map((name) => `${String(totals[name]).padStart(8)}  ${name}\n`);
  process.stdout.write(`\nExercised:\n${lines.join('')}`);

  const missed = REQUIRED_TOTALS.filter((name) => !totals[name]);
  if ((totals.histories ?? 0) >= FULL_RUN && missed.length > 0) {
    throw new Error(`No history exercised: ${missed.join('; ')}`);
  }
});
