import { compact, difference, keyBy, memoize, uniq } from 'es-toolkit';
import pMap from 'p-map';
import { describeFailure, isDenied } from '../aws/failures.ts';
import { describeInstances } from '../aws/instances.ts';
import type { Pace } from '../aws/pace.ts';
import { NoAnswer } from '../aws/patience.ts';
import { bootFacts } from '../checks/boot/facts.ts';
import type { Surroundings } from '../checks/check.ts';
import { canSkipRead } from '../checks/observe.ts';
import { addWrites } from '../checks/writes.ts';
import type { Actor, Write } from '../model/actor.ts';
import type { Instance } from '../model/instance.ts';
import type { Knowledge } from '../model/knowledge.ts';
import type { Row } from '../model/row.ts';
import type { Scope } from '../model/scope.ts';
import { scopeKey, scopeOf } from '../model/scope.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { saveContent } from '../store/contents.ts';
import { wakeForPendingStore } from '../store/pending-stores.ts';
import { isUnreadableRow, readRows } from '../store/rows.ts';
import type { Service } from '../store/service.ts';
import { isWatched } from '../store/service.ts';
import { createBootRecorder, followTerminatedBoot, isMissedLaunch } from './boots.ts';
import { commit, isSameRow, MAX_CONFLICTS } from './commit.ts';
import { endingOf, hasEndedAs, lookAt, surroundingsOf } from './look.ts';
import { notesOn } from './notes.ts';
import { consolePaceOf } from './pacing.ts';
import { scheduleRechecks } from './recheck.ts';
import { type Occasion, reconcile } from './reconcile.ts';
import { createFleetSnoozer } from './snooze.ts';
import { awaitsFreshRead } from './verdicts.ts';

const CONCURRENCY = 8;
/** A member that hangs must not hold a worker that other accounts' events are waiting for. */
const MEMBER_PATIENCE = 15 * SECOND;
/** Nor may each of its next events wait that long again. Sweeps and fresh reads always ask. */
const SILENCE_REMEMBERED = MINUTE;
const silentScopes = new Map<string, { problem: string; until: number }>();

export interface CheckOptions extends Pick<Occasion, 'sweep'> {
  /** Read the user data even where it cannot have changed: of all the instances, or of these. */
  fresh?: boolean | string[];
  /** What CloudTrail has shown, by instance id. */
  writes?: Record<string, Write[]>;
  taggedBy?: Actor;
  /** In place of the pace that all checks in this process share. */
  pace?: Pace;
  /** Why the scope is known to be unreadable. Its instances become `unknown`, with no call to it. */
  unreadable?: string;
  /** No instance is begun after this time. */
  stopAt?: number;
}

export interface Checked {
  /** The rows as they now are, changed or not. */
  rows: Row[];
  /** What could not be recorded. */
  errors: unknown[];
  /** Why the instances could not be described. */
  problem?: string;
  /** `stopAt` came before every instance had its turn. */
  ranOutOfTime?: boolean;
}

interface Batch {
  service: Service;
  options: CheckOptions;
  around: Surroundings;
  described: Map<string, Instance> | { problem: string; isAccountDown: boolean };
}

function hashesIn(knowledge: Knowledge | undefined): string[] {
  const tracks = [knowledge?.userData, knowledge?.script];
  const hashes = [
    knowledge?.stored?.hash,
    ...tracks.flatMap((track) => [track?.desired?.hash, track?.ran?.hash]),
    knowledge && bootFacts.read(knowledge)?.contents.userData,
  ];
  return compact(hashes);
}

/** The row of a terminated instance, whose first boot may yet get a verdict. Undefined for one that needs no row. */
async function terminatedRow(
  { service, options: { sweep }, around }: Batch,
  before: Row | undefined,
  instance: Instance | undefined,
): Promise<Row | undefined> {
  const { config } = service;
  const end = (row: Row): Row => {
    const now = Date.now();
    const ended = row.ended?.as === 'terminated' ? row.ended : ({ at: now, as: 'terminated' } as const);
    return reconcile({ ...row, ended }, before, { config, now, freshRead: false, sweep });
  };
  if (!before) {
    if (!instance || !isMissedLaunch(config, instance, Date.now(), sweep?.first === true)) return undefined;
    // Its network interface is gone. Had it been restarted, it would have a row.
    const launched = { ...instance, firstLaunchTime: instance.firstLaunchTime ?? instance.launchTime };
    return end(await lookAt(service, undefined, launched, { read: true, writes: [], sweep }, around));
  }
  // An instance that was excluded before it was terminated is none of our business.
  if (before.ended?.as === 'excluded')
    return end({ ...before, knowledge: bootFacts.write(before.knowledge, undefined) });
  const knowledge = await followTerminatedBoot(service, before, instance, around);
  const isOver = hasEndedAs(before, 'terminated') && isSameRow(before, { ...before, knowledge });
  return isOver ? before : end({ ...before, knowledge });
}

/** An instance's row as it should now be. Undefined for one that has no row and needs none. */
async function nextRow(batch: Batch, id: string, before?: Row): Promise<Row | undefined> {
  const { service, options, around, described } = batch;
  const { fresh = false, sweep } = options;
  const writes = options.writes?.[id] ?? [];
  const occasion = { config: service.config, now: Date.now(), freshRead: false, sweep };
  if ('problem' in described) {
    const { problem, isAccountDown } = described;
    // Retrying a member that is down would only end in dead letters. The sweep that reaches it finds the instance.
    if (!before && !isAccountDown) throw new Error(problem);
    if (!before || before.ended) return before;
    const knowledge = { ...addWrites(before.knowledge, writes), readProblem: problem };
    if (!isAccountDown) return reconcile({ ...before, knowledge }, before, occasion);
    // The account has an alert of its own, so these sweeps do not count towards one for its instances.
    return reconcile({ ...before, knowledge, unknownSweeps: undefined }, before, {
      ...occasion,
      sweep: undefined,
      isAccountDown,
    });
  }

  const instance = described.get(id);
  const ending = endingOf(service, before, instance, occasion.now);
  if (ending === 'terminated') return terminatedRow(batch, before, instance);
  if (ending || !instance) {
    if (!before || !ending || ending === 'not-listed-yet' || hasEndedAs(before, ending)) return before;
    return reconcile({ ...before, ended: { at: occasion.now, as: ending } }, before, occasion);
  }

  const forced = typeof fresh === 'boolean' ? fresh : fresh.includes(id);
  if (before && !forced && canSkipRead(addWrites(before.knowledge, writes), instance)) {
    const row = await lookAt(service, before, instance, { read: false, writes, sweep }, around);
    if (!awaitsFreshRead(row)) return row;
  }
  return lookAt(service, before, instance, { read: true, writes, sweep }, around);
}

async function describe(
  service: Service,
  scope: Scope,
  ids: string[],
  { unreadable, sweep, fresh }: CheckOptions,
): Promise<Batch['described']> {
  if (!isWatched(service, scope)) return new Map();
  if (unreadable) return { problem: unreadable, isAccountDown: true };
  const silence = sweep || fresh ? undefined : silentScopes.get(scopeKey(scope));
  if (silence && silence.until > Date.now()) return { problem: silence.problem, isAccountDown: true };
  try {
    const instances = await describeInstances(scope, ids, scope.account ? MEMBER_PATIENCE : undefined);
    return new Map(instances.map((instance) => [instance.instanceId, instance]));
  } catch (error) {
    const isAccountDown = scope.account !== undefined && (isDenied(error) || error instanceof NoAnswer);
    const problem = `Describing the instance ${describeFailure(error)}.`;
    if (error instanceof NoAnswer)
      silentScopes.set(scopeKey(scope), { problem, until: Date.now() + SILENCE_REMEMBERED });
    return { problem, isAccountDown };
  }
}

function whyUnwatched(service: Service, scope: Scope): string | undefined {
  if (isWatched(service, scope)) return undefined;
  const hasLeft =
    scope.account !== undefined && !service.accounts.members.some(({ id }) => id === scope.account);
  const why = hasLeft ? 'its account has left the hub' : 'its Region was taken out of the config';
  return `${why}. That resolves no finding`;
}

/** One pass: rows first, then the facts, then a commit on each row's version. */
async function checkOnce(service: Service, scope: Scope, ids: string[], options: CheckOptions) {
  const stored = await readRows(
    service.table,
    ids.map((instanceId) => ({ ...scopeOf(scope), instanceId })),
  );
  const rows: Partial<Record<string, Row>> = keyBy(stored, (row) => row.instance.instanceId);
  const described = await describe(service, scope, ids, options);
  const around = {
    ...surroundingsOf(service, scope, 'problem' in described ? [] : [...described.values()]),
    ...(options.pace && { pace: options.pace }),
    consoles: { pace: consolePaceOf(service.config) },
  };
  const batch = { service, options, around, described };
  const save = memoize(async (hash: string) =>
    saveContent(service.deployment, await around.library.bytesOf(hash)),
  );

  const applyFleetSnooze = createFleetSnoozer(service);
  const recordBoot = createBootRecorder(service);
  const writerKnows = { taggedBy: options.taggedBy, whyEnded: whyUnwatched(service, scope) };

  const result = {
    committed: [] as Row[],
    conflicted: [] as string[],
    errors: [] as unknown[],
    described,
    ranOutOfTime: false,
  };
  const checkOne = async (id: string): Promise<void> => {
    result.ranOutOfTime ||= Date.now() > (options.stopAt ?? Number.POSITIVE_INFINITY);
    if (result.ranOutOfTime) return;
    // An unreadable row has been reported already, and must not be taken for a new instance's.
    if (isUnreadableRow(service.table, { ...scopeOf(scope), instanceId: id })) return;
    const before = rows[id];
    const looked = await nextRow(batch, id, before);
    if (!looked) return;
    const { row, notes: snoozeNotes } = await applyFleetSnooze(looked, before);
    const notes = [...notesOn(before, row, writerKnows), ...snoozeNotes];
    // Content first, so that no row ever names a hash that the bucket lacks.
    await Promise.all(difference(hashesIn(row.knowledge), hashesIn(before?.knowledge)).map(save));
    await recordBoot(before, row);
    if (!(await commit(service, before, row, notes, Date.now()))) {
      result.conflicted.push(id);
      return;
    }
    result.committed.push(row);
    const justStopped = row.instance.state === 'stopped' && before?.instance.state !== 'stopped';
    if (before && justStopped) await wakeForPendingStore(service, row.instance);
  };
  await pMap(ids, (id) => checkOne(id).catch((error: unknown) => result.errors.push(error)), {
    concurrency: CONCURRENCY,
  });
  return result;
}

/** As `checkInstances`, but it returns its failures. */
export async function tryChecks(
  service: Service,
  scope: Scope,
  instanceIds: string[],
  options: CheckOptions,
): Promise<Checked> {
  const checked: Checked = { rows: [], errors: [] };
  let pending = uniq(instanceIds);
  for (let pass = 0; pass < MAX_CONFLICTS && pending.length > 0; pass++) {
    const { committed, conflicted, errors, described, ranOutOfTime } = await checkOnce(
      service,
      scope,
      pending,
      options,
    );
    const failure = 'problem' in described ? described : undefined;
    if (!failure?.isAccountDown) await scheduleRechecks(service, scope, committed);
    checked.rows.push(...committed);
    checked.errors.push(...errors);
    checked.problem ??= failure?.problem;
    checked.ranOutOfTime ||= ranOutOfTime;
    pending = conflicted;
  }
  if (pending.length > 0) checked.errors.push(new Error(`The rows of ${pending.join(', ')} kept changing`));
  return checked;
}

/**
 * Runs every check on some instances, for events, the sweep and remedies alike. A failed read makes its instance `unknown`.
 * It throws only when something could not be recorded, and only after finishing all the others.
 */
export async function checkInstances(
  service: Service,
  scope: Scope,
  instanceIds: string[],
  options: CheckOptions = {},
): Promise<void> {
  const { errors } = await tryChecks(service, scope, instanceIds, options);
  if (errors.length > 0) throw errors[0];
}
