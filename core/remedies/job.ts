import { accountKey } from '../model/accounts.ts';
import { stopped } from '../model/approval-state.ts';
import type { Job, JobVerdict } from '../model/job.ts';
import type { Approval, Manifest, Remedy, Target } from '../model/remedy.ts';
import type { Row } from '../model/row.ts';
import { updateApproval } from '../store/approvals.ts';
import { putJob } from '../store/jobs.ts';
import type { Service } from '../store/service.ts';
import { type TransactItem, transact } from '../store/table.ts';
import type { ContentReader } from './content.ts';
import { targetName } from './targets.ts';

/** Something that is about to be done to instances, for the gate to judge. */
export interface Effect {
  remedy: Remedy;
  target: Target;
  /**
   * `starting`: nothing has been done to the target yet. `continuing`: a step of a job that has begun.
   * `outlasting`: work that goes on after the rollout may have expired, as a pending store or a running refresh does.
   */
  stage: 'starting' | 'continuing' | 'outlasting';
  /** The rows of the instances that it touches, just read. */
  rows: Row[];
  /** For a group: every member that would be replaced, including any that has no row. */
  members?: string[];
}

/** The gate's no. */
export interface Objection extends Omit<JobVerdict, 'result'> {
  /** The answer may be yes later. */
  wait?: boolean;
}

export const SUPERSEDED: Objection = { why: 'A newer desired version has been published.', superseded: true };

export const IMAGE_MOVED: Objection = {
  why: 'The image is no longer the one that was approved.',
  superseded: true,
};

/** What the jobs of one approval share. */
export interface JobContext {
  service: Service;
  /** As it was a moment ago. Only the gate knows whether it is still in force. */
  approval: Approval;
  remedy: Remedy;
  manifest: Manifest;
  content: ContentReader;
  /** Asks the gate, which reads the approval, the pause and earlier failures anew. Undefined means go ahead. */
  askGate(effect: Effect): Promise<Objection | undefined>;
}

/** Asks the gate about the next step on a job's one instance. */
export function mayContinue(
  { askGate, remedy }: JobContext,
  target: Target,
  row: Row | undefined,
): Promise<Objection | undefined> {
  return askGate({ remedy, target, stage: 'continuing', rows: row ? [row] : [] });
}

/** Does what can be done in a phase now, and returns the job as saved. The same phase means: try again later. */
export type Step = (context: JobContext, job: Job) => Promise<Job>;

/** Another execution has moved the job on, so this one must not act on it. */
export class JobTakenOver extends Error {
  override name = 'JobTakenOver';
}

export const done = (why: string): JobVerdict => ({ result: 'done', why });
export const skipped = (why: string): JobVerdict => ({ result: 'skipped', why });
export const failed = (why: string): JobVerdict => ({ result: 'failed', why });

/** `soFar` says what the job had already done, as whole sentences. */
export function refused({ why, superseded, calledOff }: Objection, soFar = ''): JobVerdict {
  return { result: 'skipped', why: `${soFar} ${why}`.trim(), superseded, calledOff };
}

export const timeInPhase = (job: Job): number => Date.now() - job.since;

interface Extras {
  alongside?: TransactItem[];
  editApproval?: (approval: Approval, now: number) => Approval;
}

/**
 * Saves the job on the version that was read, which is what makes an effect that follows happen at most once.
 * A failure halts the rollout in the same transaction.
 */
export async function move(
  { service: { table } }: JobContext,
  job: Job,
  phase: string,
  patch: Partial<Job> = {},
  { alongside = [], editApproval }: Extras = {},
): Promise<Job> {
  const since = phase === job.phase ? job.since : Date.now();
  const next: Job = { ...job, failingSince: undefined, ...patch, phase, since };
  const writes = [putJob(table, next), ...alongside];
  const failure = patch.verdict?.result === 'failed' ? patch.verdict : undefined;
  const edit = (approval: Approval, now: number): Approval => {
    const edited = editApproval?.(approval, now) ?? approval;
    return failure
      ? stopped(
          edited,
          {
            as: 'halted',
            why: `${targetName(job.target)}: ${failure.why}`,
            reportedBy: accountKey(job.target),
          },
          now,
        )
      : edited;
  };
  const saved =
    failure || editApproval
      ? await updateApproval(table, job.approvalId, edit, writes)
      : await transact(table, writes);
  if (!saved) throw new JobTakenOver();
  return { ...next, version: next.version + 1 };
}

export function conclude(context: JobContext, job: Job, verdict: JobVerdict): Promise<Job> {
  return move(context, job, 'closing', { verdict });
}
