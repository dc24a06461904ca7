import { applyDecision } from '../approvals/accept-and-snooze.ts';
import { saveHolds } from '../approvals/holds.ts';
import { mayStart, needsExecution } from '../approvals/schedule.ts';
import { EXECUTION_SILENCE, type Execution, type Work } from '../model/job.ts';
import { type Approval, isRemedy, wasCalledOff } from '../model/remedy.ts';
import { readApproval } from '../store/approvals.ts';
import { putExecution, readExecution } from '../store/jobs.ts';
import { listPendingStores, maintainAfter } from '../store/pending-stores.ts';
import type { Service } from '../store/service.ts';
import { transact } from '../store/table.ts';
import { endLapsedStores } from './pending-stores/ending.ts';

/** Starts the durable function. Its client is the largest that an alert does not need, so it loads only now. */
export async function startWork({ deployment }: Service, name: string, work: Work): Promise<void> {
  const { startExecution } = await import('../aws/executions.ts');
  await startExecution(deployment, name, work);
}

/** Starts the next durable execution unless one is running. A retry reuses its name, so Lambda starts it only once. */
async function ensureExecution(service: Service, { id, wave }: Approval): Promise<void> {
  const { table } = service;
  let execution = await readExecution(table, id);
  if (!execution || execution.state === 'released' || execution.aliveUntil <= Date.now()) {
    const next: Execution = {
      approvalId: id,
      version: execution?.version ?? 0,
      leg: (execution?.leg ?? 0) + 1,
      firstTarget: wave.from,
      state: 'invited',
      aliveUntil: Date.now() + EXECUTION_SILENCE,
    };
    execution = (await transact(table, [putExecution(table, next)])) ? next : undefined;
  }
  if (execution?.state !== 'invited') return;
  await startWork(service, `${id}-${execution.leg}`, {
    kind: 'rollout',
    approvalId: id,
    leg: execution.leg,
  });
}

/** Sets going whatever an approval calls for now. Safe to call at any time, and any number of times. */
export async function advanceApproval(service: Service, approvalId: string): Promise<void> {
  const { config, table } = service;
  const approval = await readApproval(table, approvalId);
  if (!approval) return;
  if (!isRemedy(approval.action)) {
    if (mayStart(approval)) await applyDecision(service, approval);
    return;
  }
  if (config.mode === 'remediate' && needsExecution(config, approval, Date.now()))
    await ensureExecution(service, approval);
  if (!wasCalledOff(approval)) return;
  if (approval.stores.waiting > 0) {
    const pending = await listPendingStores(table);
    await endLapsedStores(
      service,
      pending.filter((each) => each.approvalId === approvalId),
    );
  }
  // Other approvals of the same version may have to end with this one.
  if (await saveHolds(service, [approval])) await maintainAfter(service, 0);
}
