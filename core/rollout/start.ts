import { applyDecision } from '../approvals/accept-and-snooze.ts';
import { mayStart, wantsRunner } from '../approvals/schedule.ts';
import { startExecution } from '../aws/executions.ts';
import { RUNNER_SILENCE, type Runner } from '../model/job.ts';
import { type Approval, isRemedy, wasCalledOff } from '../model/remedy.ts';
import { endLapsedStores } from '../remedies/stores/lapsed.ts';
import { readApproval } from '../store/approvals.ts';
import { putRunner, readRunner } from '../store/jobs.ts';
import { listPendingStores } from '../store/pending-stores.ts';
import type { Service } from '../store/service.ts';
import { transact } from '../store/table.ts';

/** Starts a leg, unless one is at work. An invitation that may not have arrived is repeated under its name. */
async function ensureRunner({ table, deployment }: Service, { id, wave }: Approval): Promise<void> {
  let runner = await readRunner(table, id);
  if (!runner || runner.state === 'released' || runner.aliveUntil <= Date.now()) {
    const next: Runner = {
      approvalId: id,
      version: runner?.version ?? 0,
      leg: (runner?.leg ?? 0) + 1,
      firstTarget: wave.from,
      state: 'invited',
      aliveUntil: Date.now() + RUNNER_SILENCE,
    };
    runner = (await transact(table, [putRunner(table, next)])) ? next : undefined;
  }
  if (runner?.state !== 'invited') return;
  await startExecution(deployment, `${id}-${runner.leg}`, {
    kind: 'rollout',
    approvalId: id,
    leg: runner.leg,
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
  if (config.mode === 'remediate' && wantsRunner(config, approval, Date.now()))
    await ensureRunner(service, approval);
  if (wasCalledOff(approval) && approval.stores.waiting > 0) {
    const pending = await listPendingStores(table);
    await endLapsedStores(
      service,
      pending.filter((each) => each.approvalId === approvalId),
    );
  }
}
