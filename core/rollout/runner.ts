import { errorName } from '../model/errors.ts';
import { RUNNER_SILENCE, type Runner } from '../model/job.ts';
import { hasEnded } from '../model/remedy.ts';
import { SECOND } from '../model/time.ts';
import { updateApproval } from '../store/approvals.ts';
import { putRunner, readRunner } from '../store/jobs.ts';
import type { Service } from '../store/service.ts';
import { transact } from '../store/table.ts';
import { advanceRollout } from './rollout.ts';

const TARGETS_PER_LEG = 100;

/** Each is a step and a wait, which leaves room under an execution's 3,000 operations. */
export const TURNS_PER_LEG = 500;

const AFTER_ERROR = 30 * SECOND;

async function release({ table }: Service, runner: Runner): Promise<void> {
  const released = [putRunner(table, { ...runner, state: 'released' })];
  // Rewriting the approval wakes dispatch, which starts another leg if one is wanted by then.
  await updateApproval(
    table,
    runner.approvalId,
    (approval) => (hasEnded(approval) ? undefined : approval),
    released,
  );
}

/** One turn of a leg. Returns the seconds to wait before the next, or 0 when the leg is over. */
export async function takeTurn(
  service: Service,
  approvalId: string,
  leg: number,
  isLast: boolean,
): Promise<number> {
  const { table, log } = service;
  const seen = await readRunner(table, approvalId);
  if (seen?.leg !== leg || seen.state === 'released') return 0;
  const beat: Runner = { ...seen, state: 'working', aliveUntil: Date.now() + RUNNER_SILENCE };
  if (!(await transact(table, [putRunner(table, beat)]))) return 1;

  const wait = await advanceRollout(service, approvalId, beat.firstTarget + TARGETS_PER_LEG).catch(
    (error) => {
      log.error('A rollout could not advance', { approvalId, error: errorName(error) });
      return AFTER_ERROR;
    },
  );
  if (wait !== undefined && !isLast) return Math.max(1, Math.ceil(wait / SECOND));
  await release(service, { ...beat, version: beat.version + 1 });
  return 0;
}
