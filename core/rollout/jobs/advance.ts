import { describeFailure } from '../../aws/failures.ts';
import { errorName } from '../../model/errors.ts';
import type { Job } from '../../model/job.ts';
import { MINUTE } from '../../model/time.ts';
import type { Phase } from '../../remedies/interface.ts';
import { conclude, failed, type JobContext, JobTakenOver, move, type Step } from '../../remedies/job.ts';
import { awaitTurn, begin } from './begin.ts';
import { close } from './close.ts';
import { stepsOf } from './steps.ts';

const COMMON_PHASES: Record<string, Phase> = {
  ready: { step: awaitTurn },
  checking: { step: begin },
  closing: { step: close },
};

async function phaseOf({ remedy }: JobContext, job: Job): Promise<Phase> {
  const phase = COMMON_PHASES[job.phase] ?? (await stepsOf(remedy)).phases[job.phase];
  if (!phase) throw new Error(`The remedy ${remedy} has no phase ${job.phase}`);
  return phase;
}

/** How long a phase may keep throwing before its job is failed. */
const PATIENCE = 10 * MINUTE;

async function giveUp(context: JobContext, job: Job, error: unknown): Promise<Job> {
  const why = `For 10 minutes, a call to AWS ${describeFailure(error)}.`;
  return (await phaseOf(context, job)).giveUp?.(context, job, why) ?? conclude(context, job, failed(why));
}

async function recover(context: JobContext, job: Job, error: unknown): Promise<Job> {
  const { approvalId, phase, failingSince, target } = job;
  const fields = { approvalId, instanceId: target.instanceId, phase, error: errorName(error) };
  context.service.log.warn('A step of a remedy threw', fields);
  if (failingSince === undefined) return move(context, job, phase, { failingSince: Date.now() });
  return phase === 'closing' || Date.now() - failingSince < PATIENCE ? job : giveUp(context, job, error);
}

async function takeStep(context: JobContext, job: Job, step: Step): Promise<Job> {
  try {
    const next = await step(context, job);
    return next.failingSince === undefined ? next : await move(context, next, next.phase);
  } catch (error) {
    if (error instanceof JobTakenOver) throw error;
    return recover(context, job, error);
  }
}

/** Takes a job as far as it can go without waiting. One job's trouble never reaches another's. */
export async function advanceJob(context: JobContext, from: Job): Promise<Job> {
  const visited = new Set<string>();
  let job = from;
  try {
    while (job.phase !== 'closed' && !visited.has(job.phase)) {
      visited.add(job.phase);
      job = await takeStep(context, job, (await phaseOf(context, job)).step);
    }
    return job;
  } catch (error) {
    context.service.log.warn('A job could not be saved', {
      approvalId: job.approvalId,
      error: errorName(error),
    });
    // Its true phase is in the table. Until that is read again, it counts as under way.
    return job.phase === 'ready' ? { ...job, phase: 'checking' } : job;
  }
}
