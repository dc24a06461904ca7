import { stopped } from '../../model/approval-state.ts';
import type { Job, Phase, Verdict } from '../../model/job.ts';
import type { Approval, Manifest } from '../../model/remedy.ts';
import { updateApproval } from '../../store/approvals.ts';
import { putJob } from '../../store/jobs.ts';
import type { Service } from '../../store/service.ts';
import { type TransactItem, transact } from '../../store/table.ts';
import type { ContentReader } from '../content.ts';

/** What the jobs of one approval share. */
export interface Rollout {
  service: Service;
  /** As it was a moment ago. Read it again before relying on its state. */
  approval: Approval;
  manifest: Manifest;
  content: ContentReader;
}

/** Does what can be done in a phase now, and returns the job as saved. The same phase means: try again later. */
export type Step = (rollout: Rollout, job: Job) => Promise<Job>;

/** Another execution has moved the job on, so this one must not act on it. */
export class Overtaken extends Error {
  override name = 'Overtaken';
}

export const done = (why: string): Verdict => ({ result: 'done', why });
export const skipped = (why: string): Verdict => ({ result: 'skipped', why });
export const failed = (why: string): Verdict => ({ result: 'failed', why });

export const nameOf = ({ target }: Job): string => target.group?.name ?? target.instanceId;

export const timeIn = (job: Job): number => Date.now() - job.since;

interface Extras {
  alongside?: TransactItem[];
  editApproval?: (approval: Approval, now: number) => Approval;
}

/**
 * Saves the job on the version that was read, which is what makes an effect that follows happen at most once.
 * A failure halts the rollout in the same transaction.
 */
export async function move(
  { service: { table } }: Rollout,
  job: Job,
  phase: Phase,
  patch: Partial<Job> = {},
  { alongside = [], editApproval }: Extras = {},
): Promise<Job> {
  const since = phase === job.phase ? job.since : Date.now();
  const next: Job = { ...job, failingSince: undefined, ...patch, phase, since };
  const writes = [putJob(table, next), ...alongside];
  const failure = patch.verdict?.result === 'failed' ? patch.verdict : undefined;
  const edit = (approval: Approval, now: number): Approval => {
    const edited = editApproval?.(approval, now) ?? approval;
    return failure ? stopped(edited, { as: 'halted', why: `${nameOf(job)}: ${failure.why}` }, now) : edited;
  };
  const saved =
    failure || editApproval
      ? await updateApproval(table, job.approvalId, edit, writes)
      : await transact(table, writes);
  if (!saved) throw new Overtaken();
  return { ...next, version: next.version + 1 };
}

export function conclude(rollout: Rollout, job: Job, verdict: Verdict): Promise<Job> {
  return move(rollout, job, 'closing', { verdict });
}
