import type { Instance } from '../model/instance.ts';
import type { Knowledge, Ran, Track } from '../model/knowledge.ts';
import { SECOND } from '../model/time.ts';

/** The network interface is attached within moments of the first launch; no stop and start is this quick. */
const SAME_LAUNCH = 10 * SECOND;

export function neverRestarted({ launchTime, firstLaunchTime }: Instance): boolean {
  return firstLaunchTime !== undefined && Math.abs(launchTime - firstLaunchTime) <= SAME_LAUNCH;
}

/** Whatever ran, it ran on a disk that the instance no longer has. */
export function forgetReplacedDisk(track: Track, { rootVolumeId }: Instance): Track {
  const earlier = track.ran?.rootVolumeId;
  if (!earlier || !rootVolumeId || earlier === rootVolumeId) return track;
  return { ...track, attempt: undefined, ran: { evidence: 'new-root-volume', rootVolumeId } };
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

  if (ran) return ran;
  if (firstChange) return { evidence: 'before-change', hash: firstChange.from, rootVolumeId };
  if (running && neverRestarted(instance))
    return { evidence: 'first-boot', hash: stored.hash, at: launchTime, rootVolumeId };
  return undefined;
}

/** Updates what the user data's `ran` is. Evidence is kept once seen. */
export function withRan(before: Knowledge, instance: Instance): Knowledge {
  const userData = forgetReplacedDisk(before.userData, instance);
  return { ...before, userData: { ...userData, ran: inferRan({ ...before, userData }, instance) } };
}
