import { sortBy, uniqBy } from 'es-toolkit';
import type { Write } from '../model/actor.ts';
import { type Change, executesAtBoot, type Knowledge, type KnownWrite } from '../model/knowledge.ts';
import { SECOND } from '../model/time.ts';

/** CloudTrail's times are cut to the second, and are not from our clock. */
const SKEW = 2 * SECOND;
/** Bounds a row. The oldest are kept as well as the newest, so that a flood cannot push out a write that we never saw. */
const WRITES_KEPT_AT_EACH_END = 25;

const asWrite = ({ id, at, actor }: KnownWrite): Write => ({ id, at, actor });

/** Adds CloudTrail's records of writes, which may be late, doubled or out of order. */
export function addWrites(knowledge: Knowledge, found: Write[]): Knowledge {
  const relevant = found.filter(({ at }) => at >= (knowledge.forgottenBefore ?? 0));
  const writes: KnownWrite[] = sortBy(
    uniqBy([...knowledge.writes, ...relevant], ({ id }) => id),
    ['at'],
  );
  const kept = writes.filter(
    (_, i) => i < WRITES_KEPT_AT_EACH_END || i >= writes.length - WRITES_KEPT_AT_EACH_END,
  );
  return { ...knowledge, writes: kept };
}

/** Gives each change that we saw the last write that can have caused it. `spare` are the writes left over. */
function pairUp({ changes, writes, firstSeenAt = 0 }: Knowledge): { seen: Change[]; spare: KnownWrite[] } {
  const spare = [...writes];
  const seen = changes.filter(({ from }) => from !== undefined);
  for (const [index, change] of [...seen.entries()].reverse()) {
    const earliest = (seen[index - 1]?.seenAt ?? firstSeenAt) - SKEW;
    const cause = spare.findLast(
      // A write after which we still read the old content changed nothing.
      ({ at, lookedAt = change.seenAt }) =>
        at >= earliest && at <= change.seenAt + SKEW && lookedAt >= change.seenAt,
    );
    if (cause) spare.splice(spare.indexOf(cause), 1);
    seen[index] = { ...change, write: cause && asWrite(cause) };
  }
  return { seen, spare };
}

/** Says who made each change, and adds the change that CloudTrail shows from before we first looked. */
export function attribute(knowledge: Knowledge): Knowledge {
  const { stored, firstSeenAt, changes, readProblem } = knowledge;
  if (readProblem || !stored || firstSeenAt === undefined) return knowledge;
  const { seen, spare } = pairUp(knowledge);
  const earlier = spare.findLast(({ at }) => at <= firstSeenAt);
  if (!earlier) return { ...knowledge, changes: seen };

  const known = changes.find(({ from }) => from === undefined);
  const critical = seen.length === 0 && executesAtBoot(stored);
  const first = known ?? { to: seen[0]?.from ?? stored.hash, seenAt: firstSeenAt, critical };
  return { ...knowledge, changes: [{ ...first, write: asWrite(earlier) }, ...seen] };
}

export function hasWriteAfterLastChange(knowledge: Knowledge): boolean {
  const { seen, spare } = pairUp(knowledge);
  const last = seen.at(-1);
  // The newer of two writes is the one paired, so either being spare and recent means that there were two.
  return (
    last !== undefined && spare.some(({ at, lookedAt }) => at >= last.seenAt - SKEW || lookedAt === undefined)
  );
}

/** Writes that the next one replaced before we looked. Whatever they held may have been booted. */
export function unseenWrites(knowledge: Knowledge): KnownWrite[] {
  const { writes, firstSeenAt = Number.POSITIVE_INFINITY } = knowledge;
  return pairUp(knowledge).spare.filter((write) => {
    const next = writes[writes.indexOf(write) + 1];
    const lookedInTime = write.lookedAt !== undefined && next !== undefined && write.lookedAt < next.at;
    return write.at > firstSeenAt && next !== undefined && !lookedInTime;
  });
}

/** Drops a change and all before it, with their writes. Every later change keeps its write. */
export function forgetThrough(knowledge: Knowledge, change: Change): Knowledge {
  const { changes, writes } = knowledge;
  const forgottenBefore = change.seenAt + SKEW;
  return {
    ...knowledge,
    forgottenBefore,
    changes: changes.slice(changes.indexOf(change) + 1),
    writes: writes.filter(({ at }) => at >= forgottenBefore),
  };
}
