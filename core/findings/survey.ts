// The first half of a scope's sweep: which of its instances need to be checked. In a steady account, almost none.
// EC2 and the table list in different orders, so a short digest of each instance is kept while the rows stream by.
import { hash } from 'node:crypto';
import { chunk } from 'es-toolkit';
import pMap from 'p-map';
import { type FoundWrites, lookUpWrites, TRAIL_MEMORY } from '../aws/cloudtrail.ts';
import { describeFailure } from '../aws/failures.ts';
import { instancePages } from '../aws/instances.ts';
import type { Pace } from '../aws/pace.ts';
import { bootFacts } from '../checks/boot/facts.ts';
import type { Surroundings } from '../checks/check.ts';
import { canSkipRead } from '../checks/observe.ts';
import { neverRestarted } from '../checks/ran.ts';
import { addWrites } from '../checks/writes.ts';
import { accountOf, MEMBER_ROLES } from '../model/accounts.ts';
import { RoleUnavailable } from '../model/errors.ts';
import { type Instance, isGone } from '../model/instance.ts';
import type { Row } from '../model/row.ts';
import { type Scope, scopeOf } from '../model/scope.ts';
import { DAY, MINUTE } from '../model/time.ts';
import { isUnreadableRow, readRows, rowPages } from '../store/rows.ts';
import type { Tally } from '../store/scope-states.ts';
import type { Service } from '../store/service.ts';
import type { TrailState } from '../store/sweeps.ts';
import { sha256 } from '../userdata/hash.ts';
import { isConsoleReadDue, isMissedLaunch } from './boots.ts';
import { isSameRow } from './commit.ts';
import { hasEndedAs, lookAt, staysWatched, surroundingsOf } from './look.ts';
import { isIncluded, tagsThatMatter } from './routing.ts';
import { emptyTally, withoutRows, withRows } from './tally.ts';
import { awaitsFreshRead } from './verdicts.ts';

const WEEK = 7 * DAY;
/** CloudTrail's history lags by minutes, so each look-up goes back over the end of the last. */
const TRAIL_OVERLAP = 30 * MINUTE;
const CONCURRENCY = 16;
/** Each source is resolved once for this many rows. */
const ROWS_AT_ONCE = 1000;
/** A few weekly reads are cheaper made here than through a page. A backlog of them would outlast the function. */
const WEEKLY_READS_HERE = 25;

// These leave time for CloudTrail within the function's ten minutes.
const PAGE_PATIENCE = MINUTE;
const LIST_WITHIN = 5 * MINUTE;
/** Rows that the survey reaches later than this are left to pages, unseen. */
const LOOK_WITHIN = 6 * MINUTE;

export interface Sweep {
  id: string;
  first: boolean;
  startedAt: number;
  previousStart?: number;
}

export interface Survey {
  /** The ids of the instances whose rows may have to change. */
  suspects: string[];
  /** Those whose weekly read is due. */
  fresh: Set<string>;
  writes: FoundWrites['byInstance'];
  trail: TrailState;
  /** Of the rows that are not suspects. */
  tally: Tally;
  /** Why the scope's instances could not all be listed. */
  unlisted?: string;
}

/** All that is kept of a listed instance. */
interface Sighting {
  /** Of the instance as its row would hold it. */
  digest: string;
  ending: 'terminated' | 'excluded' | undefined;
  wasRestarted: boolean;
  /** Since the last sweep it has been launched and terminated. */
  wasMissed: boolean;
}

/** Each instance has its own moment in the week, so the reads spread out and no row need record them. */
export function isWeeklyReadDue(
  instanceId: string,
  { startedAt, previousStart = startedAt }: Sweep,
): boolean {
  const offset = Number.parseInt(sha256(Buffer.from(instanceId)).slice(0, 12), 16) % WEEK;
  return Math.floor((startedAt - offset) / WEEK) > Math.floor((previousStart - offset) / WEEK);
}

/** DynamoDB does not keep the order of fields. */
function digestOf({ tags, ...rest }: Instance): string {
  const sorted = (fields: object) =>
    Object.entries(fields)
      .filter(([, value]) => value !== undefined)
      .sort();
  return hash('sha256', JSON.stringify([sorted(rest), sorted(tags)]), 'base64');
}

function sightingOf({ config }: Service, sweep: Sweep, instance: Instance): Sighting {
  const isUnseen = instance.launchTime >= (sweep.previousStart ?? Number.POSITIVE_INFINITY);
  const unlessIncluded = isIncluded(config, instance.tags) ? undefined : 'excluded';
  return {
    digest: digestOf({ ...instance, tags: tagsThatMatter(config, instance.tags) }),
    ending: isGone(instance) ? 'terminated' : unlessIncluded,
    wasRestarted: !neverRestarted(instance),
    wasMissed: isUnseen && isMissedLaunch(config, instance, sweep.startedAt, sweep.first),
  };
}

async function listScope(service: Service, sweep: Sweep, scope: Scope) {
  const sightings = new Map<string, Sighting>();
  const { state } = accountOf(service.accounts, scope);
  if (scope.account && state)
    return { sightings, unlisted: `AWS Organizations lists the account as ${state}.` };
  const stopAt = Date.now() + LIST_WITHIN;
  try {
    for await (const page of instancePages(scope, PAGE_PATIENCE)) {
      // A parsed string is a slice of the whole reply, and would keep that in memory.
      for (const instance of page)
        sightings.set(Buffer.from(instance.instanceId).toString(), sightingOf(service, sweep, instance));
      if (Date.now() > stopAt) return { sightings, unlisted: 'ec2:DescribeInstances was too slow.' };
    }
    return { sightings };
  } catch (error) {
    const call =
      error instanceof RoleUnavailable ? `Assuming the role ${MEMBER_ROLES.read}` : 'ec2:DescribeInstances';
    return { sightings, unlisted: `${call} ${describeFailure(error)}.` };
  }
}

async function* rowBatches({ table }: Service, scope: Scope): AsyncGenerator<Row[]> {
  const batch: Row[] = [];
  for await (const page of rowPages(table, scope)) {
    batch.push(...page);
    if (batch.length >= ROWS_AT_ONCE) yield batch.splice(0);
  }
  yield batch;
}

/** A survey that goes by the rows alone, and makes no call to the scope. */
async function surveyRows(
  service: Service,
  scope: Scope,
  trail: TrailState,
  isSuspect: (row: Row) => boolean,
): Promise<Survey> {
  const survey: Survey = { suspects: [], fresh: new Set(), writes: new Map(), trail, tally: emptyTally() };
  for await (const rows of rowPages(service.table, scope)) {
    survey.suspects.push(...rows.filter(isSuspect).map(({ instance }) => instance.instanceId));
    survey.tally = withRows(
      survey.tally,
      rows.filter((row) => !isSuspect(row)),
      service.deployment.bucket,
    );
  }
  return survey;
}

/** Finds the rows that have yet to be ended, in a scope that is no longer watched. */
export const surveyLeftScope = (service: Service, scope: Scope, trail: TrailState): Promise<Survey> =>
  surveyRows(service, scope, trail, (row) => !hasEndedAs(row, 'excluded') && !hasEndedAs(row, 'terminated'));

/** Runs the checks without writing, to see whether they would change the row. */
async function needsCheck(service: Service, sweep: Sweep, before: Row, around: Surroundings, read: boolean) {
  const row = await lookAt(service, before, before.instance, { read, writes: [], sweep }, around);
  return awaitsFreshRead(row) || !isSameRow(before, row);
}

/** What can be told of a row with no call: that it needs a check, that it needs none, or that only a look will tell. */
function triage(row: Row, seen: Sighting | undefined, sweep: Sweep): 'suspect' | 'settled' | 'look' {
  // The survey writes nothing, so it leaves consoles to the check.
  if (isConsoleReadDue(row, sweep.startedAt)) return 'suspect';
  const ending = seen ? seen.ending : 'terminated';
  const isSpared = ending === 'excluded' && staysWatched(row);
  if (ending && !isSpared) return hasEndedAs(row, ending) ? 'settled' : 'suspect';
  // Only a full description has the tags that name the template which it was launched from.
  if (row.instance.groupName && bootFacts.read(row.knowledge)?.contents.userData === null) return 'suspect';
  const isAsStored = !row.ended && seen?.digest === digestOf(row.instance);
  return isAsStored && canSkipRead(row.knowledge, row.instance) ? 'look' : 'suspect';
}

/** Goes through the rows, and then through the instances that have none. It empties `sightings`. */
async function compare(
  service: Service,
  sweep: Sweep,
  scope: Scope,
  sightings: Map<string, Sighting>,
  { pace, stopAt }: { pace: Pace; stopAt: number },
) {
  const suspects = new Set<string>();
  const fresh = new Set<string>();
  let tally = emptyTally();
  let foundRestartedNewcomer = false;
  for await (const rows of rowBatches(service, scope)) {
    const toLookAt: Row[] = [];
    for (const row of rows) {
      const id = row.instance.instanceId;
      const seen = sightings.get(id);
      sightings.delete(id);
      const outcome = triage(row, seen, sweep);
      if (outcome === 'suspect') suspects.add(id);
      if (outcome === 'look') toLookAt.push(row);
      if (!seen || outcome === 'settled' || seen.ending === 'terminated') continue;
      foundRestartedNewcomer ||=
        seen.wasRestarted && (row.knowledge.firstSeenAt ?? 0) >= (sweep.previousStart ?? 0);
      if (isWeeklyReadDue(id, sweep)) fresh.add(id);
    }
    const around = {
      ...surroundingsOf(
        service,
        scope,
        toLookAt.map(({ instance }) => instance),
      ),
      pace,
    };
    const look = async (row: Row): Promise<void> => {
      const id = row.instance.instanceId;
      const due = fresh.has(id);
      const isForPages = (due && fresh.size > WEEKLY_READS_HERE) || Date.now() > stopAt;
      if (isForPages || (await needsCheck(service, sweep, row, around, due))) suspects.add(id);
    };
    await pMap(toLookAt, look, { concurrency: CONCURRENCY });
    const settled = rows.filter(({ instance }) => !suspects.has(instance.instanceId));
    tally = withRows(tally, settled, service.deployment.bucket);
  }
  for (const [instanceId, { ending, wasMissed, wasRestarted }] of sightings) {
    if (isUnreadableRow(service.table, { ...scopeOf(scope), instanceId })) continue;
    if (!ending || wasMissed) suspects.add(instanceId);
    foundRestartedNewcomer ||= !ending && wasRestarted;
  }
  sightings.clear();
  return { suspects, fresh, tally, foundRestartedNewcomer };
}

/** The rows, among those that seemed settled, to which CloudTrail's records are news. */
async function withNewWrites(
  { table }: Service,
  scope: Scope,
  writes: Survey['writes'],
  suspects: Set<string>,
) {
  const rows: Row[] = [];
  for (const ids of chunk(
    [...writes.keys()].filter((id) => !suspects.has(id)),
    ROWS_AT_ONCE,
  )) {
    for (const row of await readRows(
      table,
      ids.map((instanceId) => ({ ...scopeOf(scope), instanceId })),
    )) {
      const { knowledge, ended, instance } = row;
      const known = addWrites(knowledge, writes.get(instance.instanceId) ?? []).writes;
      if (!ended && known.length > knowledge.writes.length) rows.push(row);
    }
  }
  return rows;
}

export async function surveyScope(
  service: Service,
  sweep: Sweep,
  scope: Scope,
  trail: TrailState,
  pace: Pace,
): Promise<Survey> {
  const stopAt = Date.now() + LOOK_WITHIN;
  const { sightings, unlisted } = await listScope(service, sweep, scope);
  if (unlisted && scope.account) {
    const isUnmarked = ({ ended, knowledge }: Row) => !ended && knowledge.readProblem !== unlisted;
    return {
      ...(await surveyRows(service, scope, { readThrough: trail.readThrough }, isUnmarked)),
      unlisted,
    };
  }
  const { suspects, fresh, tally, foundRestartedNewcomer } = await compare(service, sweep, scope, sightings, {
    pace,
    stopAt,
  });

  // An instance that was restarted before we first saw it may have been changed at any time that CloudTrail remembers.
  const readThrough = foundRestartedNewcomer ? undefined : trail.readThrough;
  const since = Math.max((readThrough ?? 0) - TRAIL_OVERLAP, sweep.startedAt - TRAIL_MEMORY);
  const found = await lookUpWrites(scope, since);
  const written = await withNewWrites(service, scope, found.byInstance, suspects);
  return {
    suspects: [...written.map(({ instance }) => instance.instanceId), ...suspects],
    fresh,
    writes: found.byInstance,
    trail: { readThrough: found.failed || unlisted ? readThrough : sweep.startedAt, problem: found.problem },
    tally: withoutRows(tally, written, service.deployment.bucket),
    unlisted,
  };
}
