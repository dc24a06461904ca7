import type { Resolved } from '../../desired/resolver.ts';
import { versionsSince } from '../../desired/version.ts';
import type { Change, Knowledge, Track } from '../../model/knowledge.ts';
import { DAY, MINUTE } from '../../model/time.ts';
import type { GatherContext } from '../check.ts';
import { resolveSource } from '../user-data/gather.ts';
import { forgetThrough } from '../writes.ts';
import { contentBeforeOpenEdits, criticalEdits, editOf, isOpen } from './edits.ts';
import { changeKey, type OpenChange, readFacts, writeFacts } from './facts.ts';

/** One `terraform apply` may update an instance first and publish the same content afterwards. */
const PUBLISH_WINDOW = 15 * MINUTE;
/** Bounds the reads that one change can cause. */
const MAX_VERSIONS_COMPARED = 50;
/** These two keep a row small. The history has every change. */
const CHANGES_KEPT = 20;
const CHANGES_KEPT_FOR = 7 * DAY;

/** The source that a track follows, whether or not it can be read. */
const sourceOf = ({ problem, desired }: Track): string | undefined => problem?.source ?? desired?.source;

const isReadable = ({ problem, sourceLost }: Track): boolean => !problem && !sourceLost;

/** Whether the source, as it reads now, has a version with the change's content that was desired then or since. */
async function sourceWants(
  change: Change,
  { source, version }: Resolved,
  { compared }: OpenChange,
  { library, now, previous }: GatherContext,
): Promise<boolean> {
  const madeAt = editOf(change).at;
  const predatesUs = change.from === undefined && !compared;
  // A binding that began after the change is another source, even under the name of the one that it had then.
  if (!predatesUs && (version.boundAt ?? 0) > change.seenAt) return false;
  const deadline = change.critical && !predatesUs ? change.seenAt + PUBLISH_WINDOW : Number.POSITIVE_INFINITY;
  // An old version can become current at any time, as when a label or a template's default moves.
  const isInTime = (at: number) => at <= deadline && (!compared || now <= deadline || at >= madeAt);
  const holdsIt = (bytes: Uint8Array) => library.same(library.add(bytes), change.to);
  if (isInTime(version.facts.publishedAt ?? 0) && (await holdsIt(version.bytes))) return true;

  // Versions may have come and gone between two of our looks.
  const { desired } = previous.knowledge.userData;
  const lastRead = change.from !== undefined && desired?.source === source ? desired.publishedAt : undefined;
  const candidates = versionsSince(await version.history(), Math.min(lastRead ?? madeAt, change.seenAt));
  for (const past of candidates.slice(0, MAX_VERSIONS_COMPARED)) {
    if (isInTime(past.at) && (await holdsIt(await past.load()))) return true;
  }
  return false;
}

/** The contents that a change we have just seen may have without being an edit. */
function harmlessContents(change: Change, knowledge: Knowledge, { previous }: GatherContext): string[] {
  const earlier = knowledge.changes[knowledge.changes.indexOf(change) - 1];
  const lastDesired = previous.knowledge.userData.desired;
  const { desired } = knowledge.userData;
  // When the source and the user data both changed between two looks, we cannot tell which came first. Content
  // that does not execute at boot gets the benefit of that doubt.
  const desiredCounts = !change.critical || change.from === undefined;
  // Repackaging what was there is no worse than what was there.
  const repackaged = earlier?.wanted === false ? undefined : change.from;
  return [desiredCounts ? desired?.hash : undefined, lastDesired?.hash, repackaged].filter(
    (hash) => hash !== undefined,
  );
}

async function judgeChange(
  change: Change,
  known: OpenChange | undefined,
  knowledge: Knowledge,
  context: GatherContext,
): Promise<{ wanted: boolean | undefined; open?: OpenChange }> {
  const { userData: track } = knowledge;
  const earlierTrack = context.previous.knowledge.userData;
  const isNew = change.wanted === undefined;
  const predatesUs = isNew && change.from === undefined;
  const source = sourceOf(predatesUs ? track : earlierTrack) ?? sourceOf(track);
  // CloudTrail does not say what a write from before our first look replaced, so only a source can judge it.
  if (source === undefined || (predatesUs && !isReadable(track))) return { wanted: change.wanted };

  const open = known ?? { source, compared: !isNew };
  const hasMoved =
    track.desired?.hash !== earlierTrack.desired?.hash ||
    track.desired?.version !== earlierTrack.desired?.version;
  const canCompare = isReadable(track) && sourceOf(track) === open.source;
  try {
    const harmless = isNew ? harmlessContents(change, knowledge, context) : [];
    if (harmless.includes(change.to)) return { wanted: true };
    for (const hash of harmless) if (await context.library.same(hash, change.to)) return { wanted: true };
    // A change that is open here and marked as wanted was judged by an older release, whose rule is looser.
    if (!canCompare || (open.compared && !hasMoved && !change.wanted)) return { wanted: false, open };
    const resolution = await resolveSource(context);
    const isResolved = resolution !== undefined && 'version' in resolution;
    const wanted = isResolved && (await sourceWants(change, resolution, open, context));
    return { wanted, open: { ...open, compared: true } };
  } catch {
    // An edit must not go unreported because a read failed. The next look compares it again.
    return { wanted: false, open: { ...open, compared: false } };
  }
}

/** Drops old changes once there is a new one. What is still open of them is summed up in the facts. */
function dropOldChanges(knowledge: Knowledge, now: number): Knowledge {
  const { changes } = knowledge;
  const critical = criticalEdits(knowledge);
  const last = changes.findLast(
    ({ seenAt }, index) =>
      index < changes.length - CHANGES_KEPT || (critical.length === 0 && seenAt < now - CHANGES_KEPT_FOR),
  );
  if (!last) return knowledge;

  const kept = forgetThrough(knowledge, last);
  const facts = readFacts(knowledge);
  const gone = critical.filter(({ at }) => at < (kept.forgottenBefore ?? 0));
  const latest = gone.at(-1);
  const dropped = latest && {
    // The earlier summary is itself one of those that go.
    count: gone.length + (facts.dropped ? facts.dropped.count - 1 : 0),
    latest,
    anyHasRun: facts.dropped?.anyHasRun === true || gone.some(({ hasRun }) => hasRun),
  };
  const olderEdit = isOpen(last) ? { before: contentBeforeOpenEdits(knowledge) } : undefined;
  return writeFacts(kept, { open: facts.open, dropped, olderEdit });
}

/** Decides whether each change of the stored user data was wanted. One that was not is an edit. */
export async function gatherEdits(before: Knowledge, context: GatherContext): Promise<Knowledge> {
  const earlier = context.previous.knowledge;
  const facts = readFacts(before);
  const knowledge = { ...before, changes: [...before.changes] };
  const { ran, accepted } = knowledge.userData;

  for (const [index, change] of knowledge.changes.entries()) {
    const key = changeKey(change);
    const known = facts.open[key];
    if (change.accepted || (change.wanted && !known)) continue;
    const { wanted, open } = await judgeChange(change, known, knowledge, context);
    knowledge.changes[index] = { ...change, wanted };
    const hasRun = open?.hasRun || (ran?.evidence === 'every-boot' && ran.hash === change.to);
    if (open) facts.open[key] = { ...open, hasRun: hasRun || undefined };
  }

  // Once the desired version moves on, an accepted edit is only an older version, and no longer an edit.
  const last = knowledge.changes.at(-1);
  if (last?.accepted && earlier.userData.accepted && !accepted) {
    knowledge.changes[knowledge.changes.length - 1] = { ...last, wanted: true };
  }

  const judged = writeFacts(knowledge, facts);
  return knowledge.stored?.hash === earlier.stored?.hash ? judged : dropOldChanges(judged, context.now);
}
