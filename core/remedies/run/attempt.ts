import { amendRow } from '../../findings/amend.ts';
import type { Job } from '../../model/job.ts';
import { type Attempt, type Track, trackOf } from '../../model/knowledge.ts';
import type { Row } from '../../model/row.ts';
import type { JobContext } from '../job.ts';

function withTrack(row: Row, { target: { subject } }: Job, patch: Partial<Track>): Row {
  const track = { ...trackOf(row.knowledge, subject), ...patch };
  return { ...row, knowledge: { ...row.knowledge, [subject]: track } };
}

/**
 * Records in the row that a script is about to be sent, so that it shows as failed if we are never heard from
 * again. False, with nothing recorded, if the row is no longer the one that the gate passed.
 */
export async function recordStart(
  { service }: JobContext,
  job: Job,
  passed: Row,
  longest: number,
): Promise<boolean> {
  const { approvalId, target } = job;
  const recorded = await amendRow(service, target, (row, now) => {
    const { attempt: latest } = trackOf(row.knowledge, target.subject);
    // Another execution has finished this job.
    const isOver = latest?.approvalId === approvalId && latest.outcome !== 'started';
    if (isOver || row.version !== passed.version) return undefined;
    const deadline = now + longest;
    const attempt: Attempt = {
      approvalId,
      hash: target.desiredHash ?? '',
      outcome: 'started',
      at: now,
      deadline,
    };
    return { row: withTrack({ ...row, lease: { approvalId, until: deadline } }, job, { attempt }) };
  });
  return recorded !== undefined;
}

function settled(row: Row, job: Job, started: Attempt, now: number): Partial<Track> {
  const { runResult, commandId, earlierAttempt: earlier } = job;
  if (!runResult) return { attempt: earlier };
  const { outcome, exitCode, why } = runResult;
  const attempt = {
    ...started,
    outcome,
    exitCode,
    commandId,
    reason: outcome === 'succeeded' ? undefined : why,
  };
  if (outcome === 'not-started') {
    // That this version has already been executed here matters more than that a later try came to nothing.
    const executedBefore = earlier?.hash === started.hash && earlier.outcome !== 'not-started';
    return { attempt: executedBefore ? earlier : attempt };
  }
  const { rootVolumeId } = row.instance;
  return {
    attempt,
    ran: { evidence: 'receipt', hash: started.hash, at: now, rootVolumeId, exitCode, commandId },
  };
}

/** Replaces our `started` attempt with its outcome and a receipt. Safe to repeat. */
export async function recordOutcome({ service }: JobContext, job: Job): Promise<void> {
  await amendRow(service, job.target, (row, now) => {
    const { attempt } = trackOf(row.knowledge, job.target.subject);
    if (attempt?.approvalId !== job.approvalId || attempt.outcome !== 'started') return undefined;
    return { row: withTrack(row, job, settled(row, job, attempt, now)) };
  });
}
