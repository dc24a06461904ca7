// Who changed what.
import { groupBy, sortBy, uniq } from 'es-toolkit';
import { sortedIndex } from 'es-toolkit/compat';
import type { HistoryEntry } from '../model/history.ts';
import { DAY, HOUR } from '../model/time.ts';
import type { FleetInstance, Report } from './fleet.ts';

export interface Change {
  at: number;
  /** Absent if nothing recorded the author. */
  who: string | undefined;
  what: string;
  instanceIds: string[];
}

type Deed = Pick<Change, 'at' | 'who' | 'what'>;

/** Whether an instance has an entry of one of these types, no further than `within` from a time. */
type IsNear = (at: number, within: number, ...types: HistoryEntry['type'][]) => boolean;

function nearnessIn(ofInstance: HistoryEntry[]): IsNear {
  const byType = groupBy(sortBy(ofInstance, ['at']), ({ type }) => type);
  const times = new Map(Object.entries(byType).map(([type, alike]) => [type, alike.map(({ at }) => at)]));
  return (at, within, ...types) =>
    types.some((type) => {
      const sorted = times.get(type) ?? [];
      return (sorted[sortedIndex(sorted, at - within)] ?? Infinity) <= at + within;
    });
}

/** A `status` entry is never used: its reason can quote content. */
function deedOf(entry: HistoryEntry, isNear: IsNear): Deed | undefined {
  const { at, type, summary, actor: who } = entry;
  switch (type) {
    case 'write': {
      // CloudTrail's record can arrive long after the write, whose own time is in the summary.
      const writtenAt = Date.parse(/\d{4}-[\d:.T-]{11,20}Z/.exec(summary)?.[0] ?? '');
      return { at: writtenAt || at, who, what: 'Wrote the user data.' };
    }
    case 'stored':
      return isNear(at, DAY, 'write', 'remedy') ? undefined : { at, who, what: summary };
    case 'desired':
      // Nobody has changed the version that a new instance follows, and an Accept that moves it is listed itself.
      return isNear(at, 0, 'seen', 'decision') ? undefined : { at, who, what: summary };
    case 'remedy':
      // After the remedy and its result comes what the guest reported.
      return { at, who, what: summary.replace(/\. .*/s, '.') };
    case 'tags':
    case 'decision':
      return { at, who, what: summary };
    default:
      return undefined;
  }
}

function fromHistory(entries: HistoryEntry[]): (Deed & { instanceId: string })[] {
  return Object.values(groupBy(entries, ({ instanceId }) => instanceId)).flatMap((ofInstance) => {
    const isNear = nearnessIn(ofInstance);
    return ofInstance.flatMap((entry) => {
      const deed = deedOf(entry, isNear);
      return deed ? [{ ...deed, instanceId: entry.instanceId }] : [];
    });
  });
}

const fromInstances = (instances: FleetInstance[]) =>
  instances.flatMap(({ instanceId, changedAt: at, changedBy: who }) =>
    at === undefined ? [] : [{ instanceId, at, who, what: 'Wrote the user data.' }],
  );

/** Newest first. What one person did to many instances within an hour is one change. */
export function changesOf({ fleet, history }: Report): Change[] {
  const deeds = history ? fromHistory(history.entries) : fromInstances(fleet.instances);
  const changes: Change[] = [];
  const latest = new Map<string, Change>();
  for (const { instanceId, ...deed } of sortBy(deeds, ['at'])) {
    const key = JSON.stringify([deed.who, deed.what]);
    const earlier = latest.get(key);
    const change = earlier && deed.at - earlier.at < HOUR ? earlier : { ...deed, instanceIds: [] };
    if (change !== earlier) changes.push(change);
    latest.set(key, change);
    change.instanceIds.push(instanceId);
  }
  return changes.map((change) => ({ ...change, instanceIds: uniq(change.instanceIds) })).reverse();
}
