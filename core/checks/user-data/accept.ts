import { isDesired, type Knowledge } from '../../model/knowledge.ts';
import type { Acceptance, Verdict } from '../check.ts';
import { contentBeforeOpenEdits } from '../edit/edits.ts';
import { baselineAsDesired, moveBaseline } from './baseline.ts';

/** Quiets the user data's drift until what is stored or what is desired changes. */
export function acceptAsStored(knowledge: Knowledge, acceptance: Acceptance): Knowledge {
  const { stored, userData } = knowledge;
  const accepted = { ...acceptance, stored: stored?.hash, desired: userData.desired?.hash };
  return { ...knowledge, userData: { ...userData, accepted } };
}

/** The instance follows a baseline from here on: the last content that it held before any open edit. */
function acceptLostSource(knowledge: Knowledge, acceptance: Acceptance): Knowledge {
  const { stored, userData: track } = knowledge;
  const hash = contentBeforeOpenEdits(knowledge) ?? track.desired?.hash;
  if (!hash) return knowledge;
  const baseline = { hash, at: acceptance.at, proof: 'accepted' } as const;
  const { ran, attempt } = track;
  const userData = { desired: baselineAsDesired(baseline), watches: [], matches: {}, ran, attempt };
  const moved = { ...knowledge, baseline, userData };
  // Content that becomes desired only by this Accept would be `not-run`, and a rule would then run it.
  const staysQuiet = hash === stored?.hash && (!isDesired(track, hash) || track.accepted?.stored === hash);
  return staysQuiet ? acceptAsStored(moved, acceptance) : moved;
}

export function acceptUserData(knowledge: Knowledge, { status }: Verdict, acceptance: Acceptance): Knowledge {
  const { stored, readProblem, userData } = knowledge;
  if (status === 'unknown') {
    return userData.sourceLost && !readProblem ? acceptLostSource(knowledge, acceptance) : knowledge;
  }
  const holdsNoOpenEdit = stored && contentBeforeOpenEdits(knowledge) === stored.hash;
  const moved = holdsNoOpenEdit ? moveBaseline(knowledge, stored.hash, acceptance.at) : knowledge;
  return acceptAsStored(moved, acceptance);
}
