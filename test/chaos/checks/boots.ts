// Promise 13: a boot's verdict is true, and a bad boot goes no further than a refresh's canary.
import { uniq } from 'es-toolkit';
import { HOUR, MINUTE } from '../../../sandbox/index.ts';
import { BOOT_DEADLINE } from '../config.ts';
import { bootOf, isInTime, recordedVerdicts, trueOutcomes } from '../model/boots.ts';
import { RACE, replacementsIn } from '../model/effects.ts';
import { type Breach, type History, isWatched, lastBefore, type Machine } from '../truth.ts';

/** Holds for every version of the row, whatever the weather. */
export function* checkVerdicts(history: History, machine: Machine): Generator<Breach> {
  const outcomes = uniq(recordedVerdicts(machine).map(({ outcome }) => outcome));
  const truth = trueOutcomes(history, machine);
  if (outcomes.length > 1 || outcomes.some((outcome) => !truth.includes(outcome))) {
    const what = `The boot of ${machine.id} was recorded as ${outcomes.join(', then ')}, but it ${truth.join(' or ') || 'printed no result'}`;
    yield { promise: 13, what };
  }
  const [first] = recordedVerdicts(machine);
  if (first && machine.saves.at(-1)?.facts.boot?.verdict?.outcome !== first.outcome) {
    yield { promise: 13, what: `The verdict on the boot of ${machine.id} was not kept` };
  }
}

/** Once all has settled, each launch since the first sweep has its verdict, if its console could still show it. */
export function* checkBootWasJudged(history: History, machine: Machine): Generator<Breach> {
  const isNew = history.machines.findIndex(({ id }) => id === machine.id) >= history.plan.instances;
  const wasFoundInTime = (machine.saves[0]?.at ?? 0) < machine.launchedAt + HOUR;
  const wasStopped = machine.states.some(({ state }) => state === 'stopping');
  const isReadable = isWatched(machine) && !wasStopped && !machine.consoleFailed;
  const hasOutcome = trueOutcomes(history, machine).length > 0;
  if (isNew && wasFoundInTime && isReadable && hasOutcome && recordedVerdicts(machine).length === 0) {
    yield { promise: 13, what: `The boot of ${machine.id} has no verdict` };
  }
}

/** Only faults that last until the checkpoint lapses can excuse a second replacement after a bad canary. */
export function* checkCanaries(history: History): Generator<Breach> {
  for (const refresh of history.refreshes) {
    const version = lastBefore(history.sources.main, refresh.at);
    const [first, second] = replacementsIn(history, refresh);
    if (!first || !second || isInTime(bootOf(history, version?.content, version?.image))) continue;
    const dueAt = first.at + BOOT_DEADLINE;
    const couldHaveStopped = refresh.polls.some((time) => time > dueAt + MINUTE && time < second.at - RACE);
    if (second.at < dueAt || couldHaveStopped) {
      yield { promise: 13, what: `A refresh replaced ${second.machine.id} though its canary had not booted` };
    }
  }
}
