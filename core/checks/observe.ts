import type { Instance } from '../model/instance.ts';
import { type Change, executesAtBoot, type Knowledge, type Stored } from '../model/knowledge.ts';
import { MINUTE } from '../model/time.ts';
import { hasWriteAfterLastChange } from './writes.ts';

/** EC2's reads are eventually consistent. One made this long after a write is taken to show it. */
export const SETTLE_TIME = MINUTE;

/** A read made this long after a start is not repeated until the next start. */
const TRUST_AFTER = 5 * MINUTE;

/** User data changes only while an instance is stopped, and every start moves LaunchTime. */
export function canSkipRead({ stored, readProblem, writes }: Knowledge, instance: Instance): boolean {
  return (
    instance.state === 'running' &&
    stored?.trustedLaunchTime === instance.launchTime &&
    readProblem === undefined &&
    writes.every(({ lookedAt }) => lookedAt !== undefined)
  );
}

/** True if a read gives the content from before a change that we have only just seen, and no write explains that. */
function looksStale(knowledge: Knowledge, hash: string, now: number): boolean {
  const last = knowledge.changes.at(-1);
  return last?.from === hash && now - last.seenAt < SETTLE_TIME && !hasWriteAfterLastChange(knowledge);
}

/** Records a read of the stored user data, which must have been made after `instance` was described. */
export function observeStored(
  before: Knowledge,
  read: Pick<Stored, 'hash' | 'timing'>,
  instance: Instance,
  now: number,
): Knowledge {
  if (looksStale(before, read.hash, now)) return { ...before, readProblem: undefined };

  const trusted = instance.state === 'running' && now - instance.launchTime > TRUST_AFTER;
  const after: Knowledge = {
    ...before,
    readProblem: undefined,
    firstSeenAt: before.firstSeenAt ?? now,
    stored: { ...read, trustedLaunchTime: trusted ? instance.launchTime : undefined },
    writes: before.writes.map((write) =>
      write.lookedAt === undefined && now - write.at >= SETTLE_TIME ? { ...write, lookedAt: now } : write,
    ),
  };
  if (!before.stored || before.stored.hash === read.hash) return after;

  const critical = executesAtBoot(read);
  const change: Change = { from: before.stored.hash, to: read.hash, seenAt: now, critical };
  return { ...after, changes: [...after.changes, change] };
}
