import type { Instance } from '../model/instance.ts';
import { isDesired, type Knowledge, type Ran, type Track } from '../model/knowledge.ts';
import { SECOND } from '../model/time.ts';

/** The network interface is attached within moments of the first launch; no stop and start is this quick. */
const SAME_LAUNCH = 10 * SECOND;

export function neverRestarted({ launchTime, firstLaunchTime }: Instance): boolean {
  return firstLaunchTime !== undefined && Math.abs(launchTime - firstLaunchTime) <= SAME_LAUNCH;
}

/** Whether what ran is desired. Undefined when nobody can tell. */
export function ranIsDesired(track: Track): boolean | undefined {
  if (!track.ran || track.ran.evidence === 'new-root-volume') return undefined;
  return isDesired(track, track.ran.hash);
}

/**
 * Forgets what ran on a root volume that the instance no longer has. The new one may be a fresh image or a
 * snapshot, so all that is known is that nothing newer than its first boot has run. `ran.at` marks that boot.
 */
export function forgetReplacedDisk(track: Track, { rootVolumeId, state }: Instance, now: number): Track {
  const { ran } = track;
  const at = state === 'running' ? now : undefined;
  if (ran?.rootVolumeId && rootVolumeId && ran.rootVolumeId !== rootVolumeId) {
    return { ...track, attempt: undefined, ran: { evidence: 'new-root-volume', rootVolumeId, at } };
  }
  return ran?.evidence === 'new-root-volume' ? { ...track, ran: { ...ran, at: ran.at ?? at } } : track;
}

function inferRan({ stored, changes, userData: { ran } }: Knowledge, instance: Instance): Ran | undefined {
  if (!stored) return ran;
  const { rootVolumeId, launchTime } = instance;
  const running = instance.state === 'running';
  const [firstChange] = changes;

  // A running instance booted with what it stores, since that cannot change until it stops.
  const bootedAgain = running && stored.timing === 'every-boot' && !neverRestarted(instance);
  const receiptIsNewer = ran?.evidence === 'receipt' && (ran.at ?? 0) > launchTime;
  if (bootedAgain && !receiptIsNewer && ran?.hash !== stored.hash) {
    return { evidence: 'every-boot', hash: stored.hash, at: launchTime, rootVolumeId };
  }

  // CloudTrail is late, and may show that what we first saw was not the first content after all.
  const changedBeforeWeLooked = firstChange !== undefined && firstChange.from === undefined;
  const restsOnFirstLook = !ran || ran.evidence === 'first-boot' || ran.evidence === 'before-change';
  if (changedBeforeWeLooked && restsOnFirstLook) return { evidence: 'cloudtrail', rootVolumeId };

  if (ran?.evidence === 'new-root-volume') {
    const change = changes.find(({ seenAt }) => seenAt > (ran.at ?? Number.POSITIVE_INFINITY));
    if (change?.from) return { evidence: 'before-change', hash: change.from, rootVolumeId };
  }
  if (ran) return ran;
  if (firstChange) return { evidence: 'before-change', hash: firstChange.from, rootVolumeId };
  if (running && neverRestarted(instance))
    return { evidence: 'first-boot', hash: stored.hash, at: launchTime, rootVolumeId };
  return undefined;
}

/** Works out which user data the guest last attempted. Evidence is kept once seen. */
export function withRan(before: Knowledge, instance: Instance, now: number): Knowledge {
  const userData = forgetReplacedDisk(before.userData, instance, now);
  return { ...before, userData: { ...userData, ran: inferRan({ ...before, userData }, instance) } };
}
