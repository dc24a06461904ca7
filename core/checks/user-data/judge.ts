import { isDesired, type Knowledge } from '../../model/knowledge.ts';
import { sha256 } from '../../userdata/hash.ts';
import type { Verdict } from '../check.ts';
import { criticalEdits, editOf, storedEdit } from '../edit/edits.ts';
import { ranIsDesired } from '../ran.ts';
import { failedVerdict, sourceProblem, trackVerdict, unknownVerdict } from '../track.ts';

const NO_USER_DATA = sha256(new Uint8Array());

const REASONS = {
  notRead: 'Its user data has not been read yet.',
  unmanaged: 'It has no desired version: no userdata-drift:desired tag, and no Auto Scaling launch template.',
  patched: 'The desired version has run, but the instance still stores other user data.',
  outdated: 'The instance holds user data that is not the desired version.',
  notRun: 'The desired user data is stored but has not run, since user data runs only at first boot.',
  inSync: 'The desired version is stored and has run.',
  storedInSync: 'The desired version is stored.',
  unchanged: 'Its user data is unchanged, not compared with code: it has no source, only a baseline.',
};

/** Goes by the last desired version that could be read. Undefined where the only drift is the edit check's finding. */
export function judgeDrift(knowledge: Knowledge, now: number): Verdict | undefined {
  const { stored, userData: track, changes } = knowledge;
  const verdict = (status: string, reason: string) => trackVerdict(knowledge, 'userData', status, reason);
  const failed = failedVerdict(knowledge, 'userData', now);
  if (failed || storedEdit(knowledge)) return failed;
  if (!track.desired) return verdict('unmanaged', REASONS.unmanaged);

  const ran = ranIsDesired(track);
  if (!isDesired(track, stored?.hash)) {
    return ran ? verdict('patched', REASONS.patched) : verdict('outdated', REASONS.outdated);
  }
  // Clearing user data, as is done to remove a secret, leaves nothing to run.
  if (ran === false && stored?.hash !== NO_USER_DATA) {
    const editRan = criticalEdits(knowledge).some(({ hash }) => hash && hash === track.ran?.hash);
    const last = changes.at(-1);
    const { at, actor, hash } = last ? editOf(last) : {};
    const change = at === undefined ? undefined : { at, actor, hash };
    // A person who accepts content as the baseline asks for it to be left, and nobody has asked for it to run.
    const isLeft = track.desired.kind === 'baseline' && knowledge.baseline?.proof === 'accepted';
    return editRan
      ? undefined
      : { ...verdict('not-run', REASONS.notRun), change, ...(isLeft && { accepted: true }) };
  }
  if (track.desired.kind === 'baseline') return verdict('in-sync', REASONS.unchanged);
  return verdict('in-sync', ran ? REASONS.inSync : REASONS.storedInSync);
}

export function judgeUserData(knowledge: Knowledge, now: number): Verdict | undefined {
  const unread = knowledge.readProblem ?? (knowledge.stored ? undefined : REASONS.notRead);
  const problem = unread ? { reason: unread, why: unread } : sourceProblem(knowledge.userData);
  if (!problem) return judgeDrift(knowledge, now);
  const hashes = criticalEdits(knowledge).map(({ hash }) => hash);
  return unknownVerdict(knowledge, 'userData', problem, hashes);
}
