// What an instance's guest last ran, and whether that failed.
import type { Content } from '../contents.ts';
import {
  contentOf,
  firstSight,
  type History,
  lastBefore,
  type Machine,
  type Possible,
  sightings,
  storedAt,
} from '../truth.ts';
import { desiredAt } from './desired.ts';

const SOMETHING_OLDER = 'something older';

/** A fact that replaces those before it or, if the product need not know of it, joins them. */
interface Evidence<T> {
  at: number;
  values: Possible<T>;
  isCertain: boolean;
}

const inOrder = <T>(first: Possible<T>, evidence: Evidence<T>[]) =>
  evidence
    .toSorted((a, b) => a.at - b.at)
    .reduce((soFar, { values, isCertain }) => (isCertain ? values : soFar.concat(values)), first);

/** The product saw it running before it was ever stopped, which proves what its first boot ran. */
function firstBootWasSeen(machine: Machine) {
  const firstStop = machine.states.find(({ state }) => state === 'stopping')?.at ?? Infinity;
  return sightings(machine).some(({ at, row }) => at < firstStop && row.instance.state === 'running');
}

/** A new root volume wipes what was known, unless a remedy was under way and reports afterwards. */
const wipesEvidence = (machine: Machine, time: number) =>
  firstBootWasSeen(machine) && !lastBefore(machine.saves, time)?.row.lease;

export function attemptFailed(history: History, machine: Machine, desired: Content): Possible<boolean> {
  const attempts = machine.attempts.map((attempt): Evidence<boolean> => {
    const content = contentOf(history, machine, attempt);
    const isDesired = content?.name === desired.name;
    const failed = isDesired && content?.kind === 'failing';
    // An attempt that was cut short before SSM accepted it may have been withdrawn, or have an unknown outcome.
    if (attempt.sent.length === 0) return { at: attempt.at, values: [isDesired], isCertain: false };
    return {
      at: attempt.at,
      values: attempt.outcomeHidden ? [isDesired, failed] : [failed],
      isCertain: true,
    };
  });
  const wipes = machine.rootReplacements.map(({ at }) => ({
    at,
    values: [false],
    isCertain: wipesEvidence(machine, at),
  }));
  return inOrder([false], [...attempts, ...wipes]);
}

/** What a new root volume ran: anything that was in place until the product had seen it running. */
function ranOnNewRoot(history: History, machine: Machine, time: number): Possible<string | undefined> {
  const bootedAt = machine.states.find(({ at, state }) => at > time && state === 'running')?.at ?? Infinity;
  const seenAt = sightings(machine).find(
    ({ at, row }) => at > bootedAt && row.instance.state === 'running',
  )?.at;
  const lookedAt = lastBefore(sightings(machine), time)?.at ?? 0;
  const { thin } = history.plan;
  const inPlace = (at: number) => (thin ? desiredAt(history, machine, at) : storedAt(machine, at))?.name;
  const changes = (thin ? history.sources.main : machine.writes).map(({ at }) => at);
  const unordered = changes.filter((at) => at >= lookedAt && at <= (seenAt ?? Infinity));
  const candidates = [lookedAt, ...unordered.map((at) => at + 1)].map(inPlace);
  // Whatever came later has certainly not run.
  return [...candidates, candidates.includes(inPlace(Infinity)) ? undefined : SOMETHING_OLDER];
}

function ranAtFirstBoot(history: History, machine: Machine): Possible<string | undefined> {
  if (history.plan.thin) return [desiredAt(history, machine, machine.launchedAt)?.name];
  const writtenFirst = machine.writes.some(({ at }) => at < firstSight(machine));
  const unproved = firstBootWasSeen(machine) ? [] : [writtenFirst ? SOMETHING_OLDER : undefined];
  return [machine.launchedWith.name, ...unproved];
}

/** The name of what the guest last attempted. Undefined: there is no evidence. */
export function whatRan(history: History, machine: Machine): Possible<string | undefined> {
  const runs = machine.attempts.map((attempt) => ({
    at: attempt.at,
    values: [contentOf(history, machine, attempt)?.name],
    isCertain: attempt.sent.length > 0,
  }));
  const boots = machine.states.flatMap(({ at, state }, index) => {
    const { kind, name } = storedAt(machine, at);
    const until = machine.states[index + 1]?.at ?? Infinity;
    const isCertain = sightings(machine).some(
      (save) => save.at > at && save.at < until && save.row.instance.state === 'running',
    );
    return state === 'running' && kind === 'boothook' && !history.plan.thin
      ? [{ at, values: [name], isCertain }]
      : [];
  });
  const newRoots = machine.rootReplacements.map(({ at }) => ({
    at,
    values: ranOnNewRoot(history, machine, at),
    isCertain: wipesEvidence(machine, at),
  }));
  return inOrder(ranAtFirstBoot(history, machine), [...runs, ...boots, ...newRoots]);
}
