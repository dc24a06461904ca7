import { ranIsDesired } from '../checks/assess.ts';
import { IMAGE_OUTDATED } from '../model/image.ts';
import { type Attempt, isDesired, type Track, trackOf } from '../model/knowledge.ts';
import { type Finding, findingsOf, type Row } from '../model/row.ts';

/** The track that the row's status is about. */
export function subjectTrack(row: Row): Track {
  return trackOf(row.knowledge, row.assessment.subject);
}

/** Our latest attempt, unless it is certain that it executed nothing. */
export function executedAttempt({ attempt }: Track): Attempt | undefined {
  return attempt?.outcome === 'not-started' ? undefined : attempt;
}

/** Our last run failed or has no known outcome, so nothing can be taken as already applied. */
export function wasCutShort({ ran, attempt }: Track): boolean {
  return (ran?.evidence === 'receipt' && ran.exitCode !== 0) || attempt?.outcome === 'started';
}

export function desiredFailed(track: Track): boolean {
  const attempt = executedAttempt(track);
  return attempt !== undefined && attempt.outcome !== 'succeeded' && isDesired(track, attempt.hash);
}

export function needsRun(row: Row): boolean {
  const track = subjectTrack(row);
  if (desiredFailed(track)) return true;
  const ran = ranIsDesired(track);
  const { status } = row.assessment;
  // An edit that nobody wanted is no reason to think that the first boot ran something else.
  if (status === 'modified') return ran === false && track.ran?.hash !== undefined;
  return ran === undefined ? status === 'outdated' || status === 'failed' : !ran;
}

const imageFinding = (row: Row): Finding | undefined =>
  findingsOf(row).find(({ cause }) => cause.topic === IMAGE_OUTDATED);

export const hasAcceptedImage = (row: Row): boolean => imageFinding(row)?.quiet === 'accepted';

/** True only where someone has asked for alerts on images. Elsewhere an old image is no reason for a remedy. */
export const needsImage = (row: Row): boolean => imageFinding(row) !== undefined;

export function needsStore({ assessment, knowledge }: Row): boolean {
  return assessment.subject === 'userData' && !isDesired(knowledge.userData, knowledge.stored?.hash);
}
