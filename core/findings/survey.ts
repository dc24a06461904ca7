import pMap from 'p-map';
import { type FoundWrites, lookUpWrites, TRAIL_MEMORY } from '../aws/cloudtrail.ts';
import { describeFailure } from '../aws/failures.ts';
import { instanceBatches } from '../aws/instances.ts';
import type { Surroundings } from '../checks/check.ts';
import { canSkipRead } from '../checks/observe.ts';
import { neverRestarted } from '../checks/ran.ts';
import { addWrites } from '../checks/writes.ts';
import type { Instance } from '../model/instance.ts';
import { findingsOf, type Row } from '../model/row.ts';
import type { Scope } from '../model/scope.ts';
import { DAY, MINUTE } from '../model/time.ts';
import { isUnreadableRow, listRows } from '../store/rows.ts';
import type { Service } from '../store/service.ts';
import type { TrailState } from '../store/sweeps.ts';
import { sha256 } from '../userdata/hash.ts';
import { isConsoleReadDue, isMissedLaunch } from './boots.ts';
import { isSameRow } from './commit.ts';
import { endingOf, hasEndedAs, lookAt, surroundingsOf } from './look.ts';
import { awaitsFreshRead } from './verdicts.ts';

const WEEK = 7 * DAY;
/** CloudTrail's history lags by minutes, so each look-up goes back over the end of the last. */
const TRAIL_OVERLAP = 30 * MINUTE;
const CONCURRENCY = 16;
/** A few weekly reads are cheaper made here than through a page. A backlog of them would outlast the function. */
const WEEKLY_READS_HERE = 25;

export interface Sweep {
  id: string;
  first: boolean;
  startedAt: number;
  previousStart?: number;
}

/** The first half of a sweep: which of a scope's instances need to be checked. In a steady account, almost none. */
export interface Survey {
  scope: Scope;
  /** The ids of the instances whose rows may have to change. */
  suspects: string[];
  /** Those whose weekly read is due. */
  fresh: Set<string>;
  writes: FoundWrites['byInstance'];
  trail: TrailState;
  openFindings: number;
  /** The Region's instances could not all be listed. */
  problem?: string;
}

/** Each instance has its own moment in the week, so the reads spread out and no row need record them. */
export function isWeeklyReadDue(
  instanceId: string,
  { startedAt, previousStart = startedAt }: Sweep,
): boolean {
  const offset = Number.parseInt(sha256(Buffer.from(instanceId)).slice(0, 12), 16) % WEEK;
  return Math.floor((startedAt - offset) / WEEK) > Math.floor((previousStart - offset) / WEEK);
}

/** Runs the checks without writing, to see whether they would change the row. */
async function needsCheck(
  service: Service,
  sweep: Sweep,
  before: Row | undefined,
  instance: Instance,
  around: Surroundings,
  read: boolean,
) {
  if (!before || !canSkipRead(before.knowledge, instance)) return true;
  const row = await lookAt(service, before, instance, { read, writes: [], sweep }, around);
  return awaitsFreshRead(row) || !isSameRow(before, row);
}

export async function surveyScope(
  service: Service,
  sweep: Sweep,
  scope: Scope,
  trail: TrailState = {},
): Promise<Survey> {
  const rows = new Map((await listRows(service.table, [scope])).map((row) => [row.instance.instanceId, row]));
  const unlisted = new Set<string>();
  const suspects = new Set<string>();
  let openFindings = 0;
  for (const [id, row] of rows) {
    if (!hasEndedAs(row, 'terminated')) unlisted.add(id);
    // The survey writes nothing, so it leaves consoles to the check.
    if (isConsoleReadDue(row, sweep.startedAt)) suspects.add(id);
    if (findingsOf(row).some(({ alert, cause }) => alert && cause.topic !== 'unknown')) openFindings++;
  }
  const fresh = new Set<string>();
  let foundRestartedNewcomer = false;
  let problem: string | undefined;

  const consider = async (instance: Instance, around: Surroundings): Promise<void> => {
    const id = instance.instanceId;
    const before = rows.get(id);
    unlisted.delete(id);
    if (!before && isUnreadableRow(service.table, instance)) return;
    const ending = endingOf(service, before, instance, sweep.startedAt);
    if (ending) {
      const isUnseen = instance.launchTime >= (sweep.previousStart ?? Number.POSITIVE_INFINITY);
      const wasMissed = isUnseen && isMissedLaunch(service.config, instance, sweep.startedAt, sweep.first);
      if (before ? !hasEndedAs(before, ending) : wasMissed) suspects.add(id);
      return;
    }
    const isNew = !before || (before.knowledge.firstSeenAt ?? 0) >= (sweep.previousStart ?? 0);
    foundRestartedNewcomer ||= isNew && !neverRestarted(instance);
    const due = isWeeklyReadDue(id, sweep);
    if (due) fresh.add(id);
    const inBacklog = due && fresh.size > WEEKLY_READS_HERE;
    if (inBacklog || (await needsCheck(service, sweep, before, instance, around, due))) suspects.add(id);
  };

  try {
    for await (const batch of instanceBatches(scope)) {
      const around = surroundingsOf(service, scope, batch);
      await pMap(batch, (instance) => consider(instance, around), { concurrency: CONCURRENCY });
    }
  } catch (error) {
    problem = `ec2:DescribeInstances ${describeFailure(error)}`;
  }

  // An instance that was restarted before we first saw it may have been changed at any time that CloudTrail remembers.
  const readThrough = foundRestartedNewcomer ? undefined : trail.readThrough;
  const since = Math.max((readThrough ?? 0) - TRAIL_OVERLAP, sweep.startedAt - TRAIL_MEMORY);
  const found = await lookUpWrites(scope, since);
  for (const [id, writes] of found.byInstance) {
    const { knowledge, ended } = rows.get(id) ?? {};
    if (knowledge && !ended && addWrites(knowledge, writes).writes.length > knowledge.writes.length)
      suspects.add(id);
  }

  return {
    scope,
    suspects: [...suspects, ...[...unlisted].filter((id) => !suspects.has(id))],
    fresh,
    writes: found.byInstance,
    trail: { readThrough: found.failed || problem ? readThrough : sweep.startedAt, problem: found.problem },
    openFindings,
    problem,
  };
}
