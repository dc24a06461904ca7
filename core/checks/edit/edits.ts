// Which of an instance's changes are edits that wait for a person. Pure.
import { sortBy } from 'es-toolkit';
import { type Change, isDesired, type Knowledge } from '../../model/knowledge.ts';
import { unseenWrites } from '../writes.ts';
import { changeKey, type Edit, readFacts } from './facts.ts';

export const editOf = ({ write, seenAt, from, to }: Change): Edit => ({
  at: write?.at ?? seenAt,
  actor: write?.actor,
  hash: to,
  from,
});

export const isOpen = ({ wanted, accepted }: Change): boolean => wanted === false && !accepted;

/** The edits that stay open until a person accepts them, even once reverted. Oldest first. */
export function criticalEdits(knowledge: Knowledge): Edit[] {
  const { open, dropped } = readFacts(knowledge);
  const seen = knowledge.changes
    .filter((change) => change.critical && isOpen(change))
    .map((change) => ({ ...editOf(change), hasRun: open[changeKey(change)]?.hasRun }));
  const unseen = unseenWrites(knowledge)
    .filter(({ accepted }) => !accepted)
    .map(({ at, actor }): Edit => ({ at, actor }));
  return sortBy([...(dropped ? [dropped.latest] : []), ...seen, ...unseen], ['at']);
}

/** The change that the instance holds now, if it is an edit. An accepted edit that has become desired is none. */
export function storedEdit({ changes, stored, userData }: Knowledge): Change | undefined {
  const last = changes.at(-1);
  if (last?.wanted !== false || last.to !== stored?.hash) return undefined;
  return last.accepted && isDesired(userData, last.to) ? undefined : last;
}

/** The last content that was wanted or accepted. Undefined if the instance was edited before we first looked. */
export function contentBeforeOpenEdits(knowledge: Knowledge): string | undefined {
  const { changes, stored } = knowledge;
  const settled = changes.findLast(({ wanted, accepted }) => wanted || accepted);
  if (settled) return settled.to;
  const { olderEdit } = readFacts(knowledge);
  if (olderEdit) return olderEdit.before;
  return changes[0] ? changes[0].from : stored?.hash;
}
