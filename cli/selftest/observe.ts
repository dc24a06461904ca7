// How a run sees what the deployment has noticed.

import { nextConsoleRead } from '../../core/checks/boot/facts.ts';
import { nextCheckTime } from '../../core/findings/recheck.ts';
import type { InstanceRef } from '../../core/model/instance.ts';
import type { Row } from '../../core/model/row.ts';
import { MINUTE, SECOND } from '../../core/model/time.ts';
import { readRows } from '../../core/store/rows.ts';
import { readSweepState } from '../../core/store/sweeps.ts';
import { fail, type Outcome, pass, undecided } from './assumption.ts';
import { Obstacle, type Run } from './run.ts';
import { minutes } from './wait.ts';

/** Events usually take seconds. Those that come through CloudTrail can take minutes. */
export const EVENT_LIMIT = 5 * MINUTE;
const BOOT_LIMIT = 15 * MINUTE;
const RECHECK_LAG = 30 * SECOND;

/** By then a sweep has found what a lost event has not. */
export const sweepLimit = ({ service }: Run): number => service.config.sweepMinutes * MINUTE + EVENT_LIMIT;

/** The instances' rows, if each has one and it is as wanted. */
export async function rowsIf(
  run: Pick<Run, 'service'>,
  refs: InstanceRef[],
  isWanted: (row: Row) => unknown,
): Promise<Row[] | undefined> {
  const rows = await readRows(run.service.table, refs);
  return rows.length === refs.length && rows.every(isWanted) ? rows : undefined;
}

export const desires = (hash: string) => (row: Row) => row.knowledge.userData.desired?.hash === hash;

/** The rows once they have been compared with the desired version that has this hash. */
export async function awaitDesired(run: Run, refs: InstanceRef[], hash: string): Promise<Row[]> {
  const limit = sweepLimit(run);
  const rows = await run.waitFor('the deployment to see the new version', limit, () =>
    rowsIf(run, refs, desires(hash)),
  );
  if (!rows) throw new Obstacle(`The deployment had not seen the new version after ${minutes(limit)}.`);
  return rows;
}

/** Waits until the deployment has stopped reading the consoles. Until then it looks every minute, with no event. */
export async function awaitBoots(run: Run, refs: InstanceRef[]): Promise<Row[]> {
  await run.waitFor('the first boot', BOOT_LIMIT, () =>
    rowsIf(run, refs, ({ knowledge }) => !nextConsoleRead(knowledge)),
  );
  return readRows(run.service.table, refs);
}

/** The deployment looks again by itself shortly after an edit, and that look would find the next change too. */
async function isRecheckNear({ service }: Run, refs: InstanceRef[]): Promise<boolean> {
  const since = Date.now() - RECHECK_LAG;
  return (await readRows(service.table, refs)).some(
    (row) => (nextCheckTime(row, service.config, since) ?? Infinity) < Date.now() + EVENT_LIMIT,
  );
}

/** Waits, for a while, until no sweep or other look at these instances is under way or about to begin. */
async function awaitLull(run: Run, refs: InstanceRef[]): Promise<void> {
  const period = run.service.config.sweepMinutes * MINUTE;
  const wanted = Math.min(EVENT_LIMIT + MINUTE, period / 2);
  await run.waitFor('a sweep to pass', wanted + 2 * EVENT_LIMIT, async () => {
    if (await isRecheckNear(run, refs)) return false;
    const { lastStartedAt = 0, lastCompletedAt = 0 } = await readSweepState(run.service.table);
    const age = Date.now() - lastStartedAt;
    return age > period + MINUTE || (lastCompletedAt >= lastStartedAt && period - age > wanted);
  });
}

interface Change {
  /** Ends the sentence "The deployment knew of…". */
  what: string;
  /** The instances that it concerns. */
  refs: InstanceRef[];
  make(): Promise<unknown>;
  isKnown(): Promise<unknown>;
}

/** Makes a change between two sweeps, since only then does its discovery show that its event arrived. */
export async function expectEvent(run: Run, { what, refs, make, isKnown }: Change): Promise<Outcome> {
  await awaitLull(run, refs);
  const before = await readSweepState(run.service.table);
  await make();
  const madeAt = Date.now();
  if (!(await run.waitFor(`the event of ${what}`, EVENT_LIMIT, isKnown)))
    return fail(`The deployment did not know of ${what} after ${minutes(EVENT_LIMIT)}.`);
  const seconds = Math.ceil((Date.now() - madeAt) / SECOND);
  const after = await readSweepState(run.service.table);
  if (after.lastStartedAt !== before.lastStartedAt || after.lastCompletedAt !== before.lastCompletedAt)
    return undecided(`A sweep ran meanwhile, and may be what found ${what}. Try it again with --only.`);
  return pass(`The deployment knew of ${what} within ${seconds} s, with no sweep.`);
}
