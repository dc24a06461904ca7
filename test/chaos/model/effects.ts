// All that the product did to a history's instances.
import { sortBy } from 'es-toolkit';
import { SECOND } from '../../../sandbox/index.ts';
import { type History, isAlive, type Machine, type Refresh } from '../truth.ts';

/** What one function records within this time before another's effect may have come after the other last looked. */
export const RACE = 10 * SECOND;

export interface Effect {
  kind: 'run' | 'stop' | 'write' | 'refresh';
  at: number;
  /** For a refresh, a member that stands for the group. */
  machine: Machine;
  /** Only a command says which approval it is for. */
  approvalId?: string;
  refresh?: Refresh;
}

function effectsOn(machine: Machine): Effect[] {
  const { attempts, states, writes } = machine;
  const stops = states.filter(({ state, byProduct }) => byProduct && state === 'stopping');
  return [
    ...attempts.flatMap(({ sent, approvalId }) =>
      sent.map((at): Effect => ({ kind: 'run', at, machine, approvalId })),
    ),
    ...stops.map(({ at }): Effect => ({ kind: 'stop', at, machine })),
    ...writes.filter(({ byProduct }) => byProduct).map(({ at }): Effect => ({ kind: 'write', at, machine })),
  ];
}

export const membersAt = ({ machines }: History, time: number) =>
  machines.filter((each) => isAlive(each, time));

/** Oldest first. */
export function effectsIn(history: History): Effect[] {
  const refreshes = history.refreshes.map((refresh): Effect => {
    const [machine] = membersAt(history, refresh.at) as [Machine];
    return { kind: 'refresh', at: refresh.at, machine, refresh };
  });
  return sortBy([...history.machines.flatMap(effectsOn), ...refreshes], ['at']);
}

/** The members that a refresh terminated, other than its own in a rollback. Nobody else terminates members. */
export function replacementsIn({ machines, sources }: History, { at: start, endedAt = Infinity }: Refresh) {
  const version = sources.main.filter(({ at }) => at < start).length;
  const replaced = machines.flatMap((machine) => {
    const at = machine.states.find(({ state }) => state === 'shutting-down')?.at ?? 0;
    const isRolledBack = machine.launchedAt > start && machine.templateVersion === version;
    return at > start && at <= endedAt && !isRolledBack ? [{ at, machine }] : [];
  });
  return sortBy(replaced, ['at']);
}
