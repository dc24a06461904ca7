import { upperFirst } from 'es-toolkit';
import { type Alert, type Difference, showsEdit } from '../channels/alert-view.ts';
import { type Checkpoint, shortDigest } from '../model/delivery.ts';
import { SECOND } from '../model/time.ts';
import { TooSlowError, withTimeLimit } from '../model/time-limit.ts';
import { loadContent } from '../store/contents.ts';
import { decode } from '../userdata/decode.ts';
import type { Diff } from '../userdata/diff.ts';
import { describeTiming } from '../userdata/timing.ts';
import type { UserData } from '../userdata/types.ts';
import type { Invocation } from './invocation.ts';

// Whoever can edit an instance chooses the content, and a diff holds the only thread. So every diff has a time limit.

const FULL_LIMIT = 2 * SECOND;
/** Once an invocation has spent about `FULL_LIMIT` on diffs, each further one gets this. Ordinary content needs far less. */
const SHORT_LIMIT = 250;
/** After this much, the invocation's remaining alerts go out with no diff. It is less than a call to Slack may take. */
const INVOCATION_LIMIT = 4 * SECOND;
/** A second try, because the first may have shared a cold start or a busy processor. */
const MAX_SLOW_TRIES = 2;

/** An edit is shown as what it changed, and anything else as what a remedy would change. */
function hashesToCompare(alert: Alert): [before: string, after: string] | undefined {
  const { before, desired, actual } = alert.evidence ?? {};
  const pair = showsEdit(alert) ? [before ?? desired?.hash, actual?.hash] : [actual?.hash, desired?.hash];
  const [from, to] = pair;
  return from && to && from !== to ? [from, to] : undefined;
}

/** A diff's reasons call its sides "live" and "desired". Neither side of an edit need be either. */
function asEditReason(reason: string): string {
  const renamed = reason.replace(/(?<=^|Only |where |\bin )(?:desired|live)(?=[ :]|\.(?: |$))/gi, (side) =>
    side.toLowerCase() === 'live' ? 'the old content' : 'the new content',
  );
  return upperFirst(renamed);
}

function differenceOf(alert: Alert, found: Diff, after: UserData): Difference | undefined {
  const { verdict, added, removed, secretsOnly, reasons, changedKeys, diff: text } = found;
  if (verdict !== 'different') return undefined;
  const isEdit = showsEdit(alert);
  // The reason for an edit already says when its content runs.
  const needsTiming = alert.evidence?.subject === 'userData' && !isEdit;
  return {
    added,
    removed,
    secretsOnly,
    timing: needsTiming ? upperFirst(describeTiming(after).replace(/\bit\b/i, 'the desired version')) : '',
    content: { reasons: isEdit ? reasons.map(asEditReason) : reasons, changedKeys, diff: text },
  };
}

const outOfTime = () => new Error('Other diffs have taken the time that this invocation has for them.');

/** Throws `TooSlowError` only if `work` had the full limit, since only then is its content to blame. */
export function withinBudget<T>(invocation: Pick<Invocation, 'diffTime'>, work: () => T): T {
  if (invocation.diffTime >= INVOCATION_LIMIT) throw outOfTime();
  const limit = invocation.diffTime < FULL_LIMIT - SHORT_LIMIT ? FULL_LIMIT : SHORT_LIMIT;
  const startedAt = performance.now();
  try {
    return withTimeLimit(limit, work);
  } catch (error) {
    throw error instanceof TooSlowError && limit < FULL_LIMIT ? outOfTime() : error;
  } finally {
    invocation.diffTime += performance.now() - startedAt;
  }
}

/**
 * The alert's masked diff: undefined if it has none, and `too-slow` once its content has been given up on.
 * It throws if a later try may do better.
 */
export async function readDifference(
  invocation: Invocation,
  alert: Alert,
  checkpoint: Checkpoint,
): Promise<Difference | 'too-slow' | undefined> {
  const { deployment, config } = invocation.service;
  const hashes = hashesToCompare(alert);
  if (!hashes) return undefined;
  const of = shortDigest(hashes);
  const tries = checkpoint.slowDiff?.of === of ? checkpoint.slowDiff.tries : 0;
  if (tries >= MAX_SLOW_TRIES) return 'too-slow';

  const [before, after] = await Promise.all(hashes.map((hash) => loadContent(deployment, hash)));
  if (invocation.diffTime >= INVOCATION_LIMIT) throw outOfTime();
  try {
    // Decoding loads parsers on demand, so it cannot be interrupted. core/userdata/limits.ts bounds its work.
    const [from, to] = [await decode(before), await decode(after)];
    const { diff } = await import('../userdata/diff.ts');
    const difference = withinBudget(invocation, () => differenceOf(alert, diff(to, from), to));
    checkpoint.slowDiff = undefined;
    const hidesContent = config.slack.content === 'summary';
    return difference && hidesContent ? { ...difference, content: undefined } : difference;
  } catch (error) {
    if (error instanceof TooSlowError) checkpoint.slowDiff = { of, tries: tries + 1 };
    throw error;
  }
}
