import { errorName } from '../model/errors.ts';
import { EXECUTION_SILENCE, type Execution } from '../model/job.ts';
import { hasEnded } from '../model/remedy.ts';
import { SECOND } from '../model/time.ts';
import { updateApproval } from '../store/approvals.ts';
import { putExecution, readExecution } from '../store/jobs.ts';
import type { Service } from '../store/service.ts';
import { transact } from '../store/table.ts';
import { advanceRollout } from './rollout.ts';

const TARGETS_PER_EXECUTION = 100;

/** Each turn is a step and a wait, which leaves room under an execution's 3,000 operations. */
export const TURNS_PER_EXECUTION = 500;

const AFTER_ERROR = 30 * SECOND;

async function release({ table }: Service, execution: Execution): Promise<void> {
  const released = [putExecution(table, { ...execution, state: 'released' })];
  // Rewriting the approval wakes dispatch, which starts another execution if one is wanted by then.
  await updateApproval(
    table,
    execution.approvalId,
    (approval) => (hasEnded(approval) ? undefined : approval),
    released,
  );
}

/** One turn of an execution. Returns the seconds to wait before the next, or 0 when the execution is over. */
export async function takeTurn(
  service: Service,
  approvalId: string,
  number: number,
  isLast: boolean,
): Promise<number> {
  const { table, log } = service;
  const seen = await readExecution(table, approvalId);
  if (seen?.leg !== number || seen.state === 'released') return 0;
  const alive: Execution = { ...seen, state: 'working', aliveUntil: Date.now() + EXECUTION_SILENCE };
  if (!(await transact(table, [putExecution(table, alive)]))) return 1;

  const wait = await advanceRollout(service, approvalId, alive.firstTarget + TARGETS_PER_EXECUTION).catch(
    (error) => {
      log.error('A rollout could not advance', { approvalId, error: errorName(error) });
      return AFTER_ERROR;
    },
  );
  if (wait !== undefined && !isLast) return Math.max(1, Math.ceil(wait / SECOND));
  await release(service, { ...alive, version: alive.version + 1 });
  return 0;
}
