import type { Resolution } from '../desired/resolver.ts';
import { type Version, versionAt, versionsSince } from '../desired/version.ts';
import type { Instance } from '../model/instance.ts';
import type { Change, Desired, Knowledge, Ran, Track } from '../model/knowledge.ts';
import type { Library } from './library.ts';

/** Bounds the reads that one change can cause. */
const MAX_VERSIONS_COMPARED = 50;

export type Resolved = Extract<Resolution, { version: Version }>;

export async function desiredOf(
  { source, kind, version }: Resolved,
  known: Desired | undefined,
  library: Library,
): Promise<Desired> {
  const desired: Desired = { source, kind, hash: library.add(version.bytes), ...version.facts };
  if (known?.source === source && known.version === desired.version && known.hash === desired.hash)
    return known;
  // The author is only for show, so failing to find one changes no status.
  const author = await version.author?.().catch(() => undefined);
  return { ...desired, publishedBy: author ?? desired.publishedBy };
}

/** Moves a track to `desired`, with a verdict on everything that its status depends on. */
export async function compareWith(
  desired: Desired,
  track: Track,
  stored: string | undefined,
  library: Library,
): Promise<Track> {
  const kept = track.desired?.hash === desired.hash ? track.matches : {};
  const matches: Track['matches'] = {};
  for (const hash of [stored, track.ran?.hash, track.attempt?.hash]) {
    if (hash && hash !== desired.hash) matches[hash] = kept[hash] ?? (await library.same(desired.hash, hash));
  }
  const stillAccepted = track.accepted?.desired === desired.hash && track.accepted.stored === stored;
  return {
    ...track,
    desired,
    matches,
    accepted: stillAccepted ? track.accepted : undefined,
    problem: undefined,
    sourceLost: undefined,
  };
}

/** Decides, for each change, whether its content was desired then or since. */
export async function judgeChanges(
  { changes, firstSeenAt = 0, userData: { desired: previous } }: Knowledge,
  desired: Desired,
  history: Version['history'],
  library: Library,
): Promise<Change[]> {
  async function wasWanted(
    { from, to, write, seenAt }: Change,
    before: Change | undefined,
  ): Promise<boolean> {
    // Repackaging what was there is no worse than what was there.
    const unobjectionable = before?.wanted === false ? undefined : from;
    for (const hash of [desired.hash, previous?.hash, unobjectionable]) {
      if (hash && (await library.same(hash, to))) return true;
    }
    // Versions may have come and gone between two of our looks.
    const lastKnown = from === undefined ? write?.at : (previous?.publishedAt ?? write?.at ?? firstSeenAt);
    const candidates = versionsSince(await history(), Math.min(lastKnown ?? seenAt, seenAt));
    for (const past of candidates.slice(0, MAX_VERSIONS_COMPARED)) {
      if (await library.same(library.add(await past.load()), to)) return true;
    }
    return false;
  }

  const desiredMoved = desired.hash !== previous?.hash || desired.version !== previous.version;
  const judged: Change[] = [];
  for (const change of changes) {
    const open = change.wanted === undefined || (!change.wanted && desiredMoved);
    judged.push(open ? { ...change, wanted: await wasWanted(change, judged.at(-1)) } : change);
  }
  return judged;
}

/** A thin bootstrap fetched whichever version was current when the instance first booted. */
export async function scriptAtBoot(
  version: Version,
  instance: Instance,
  library: Library,
): Promise<Ran | undefined> {
  const { firstLaunchTime: at, rootVolumeId } = instance;
  if (at === undefined) return undefined;
  const isOlder = (version.facts.publishedAt ?? 0) <= at;
  const bytes = isOlder ? version.bytes : await versionAt(await version.history(), at)?.load();
  if (!bytes) return { evidence: 'newer-than-boot', rootVolumeId };
  return { evidence: 'version-at-boot', hash: library.add(bytes), at, rootVolumeId };
}
