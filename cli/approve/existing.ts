import {
  canContinue,
  continueApproval,
  approve as recordApproval,
  used,
} from '../../core/approvals/approve.ts';
import { UserError } from '../../core/model/errors.ts';
import { type Approval, isRemedy } from '../../core/model/remedy.ts';
import { memberRefs } from '../../core/remedies/targets.ts';
import { readApproval } from '../../core/store/approvals.ts';
import { readManifest } from '../../core/store/manifests.ts';
import { readRows } from '../../core/store/rows.ts';
import type { Service } from '../../core/store/service.ts';
import { openService } from '../support/connect.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { type ApproveOptions, goesAhead } from './confirm.ts';
import { refusal, reportOutcome } from './outcome.ts';
import { type ApprovalPlan, draftPlan, parseRemedy } from './plan.ts';
import { callerAsApprover } from './report.ts';

/** What the approval has still to do, so that a second approver sees what the first did. */
async function remainingPlan(service: Service, approval: Approval): Promise<ApprovalPlan | undefined> {
  const { id, action, wave, canaryPassed } = approval;
  if (!isRemedy(action)) return undefined;
  const targets = (await readManifest(service, id))?.targets.slice(wave.to) ?? [];
  const rows = await readRows(service.table, targets.flatMap(memberRefs));
  return (await draftPlan(service, action, rows, { canaryPassed })).plan;
}

/** What the command would decide has been decided, perhaps by this same command in a terminal that closed. */
function isDecided(approval: Approval, options: ApproveOptions): boolean {
  if (options.continue) return approval.canaryPassed === true && !canContinue(approval);
  return approval.state !== 'needs-second';
}

/** Seconds an approval, continues it from its canary, or only follows it. */
export async function approveExisting(id: string, options: ApproveOptions): Promise<ExitCode> {
  const service = await openService(options);
  const approval = await readApproval(service.table, id);
  if (!approval) throw new UserError(`There is no approval ${id}. "userdata-drift approvals" lists them.`);
  if (options.remedy !== undefined && parseRemedy(options.remedy) !== approval.action) {
    throw new UserError(
      `Approval ${id} is for ${approval.action}, and that cannot change. Leave --remedy out.`,
    );
  }
  if (isDecided(approval, options) && !options.dryRun) {
    if (options.wait) return reportOutcome(service, approval, undefined, options);
    if (!options.continue) throw refusal(used(approval), id);
  }

  const plan = await remainingPlan(service, approval);
  if (!(await goesAhead(plan, options))) return EXIT.ok;
  const decide = options.continue ? continueApproval : recordApproval;
  const decision = await decide(service, id, await callerAsApprover(service));
  if (decision.outcome === 'refused') throw refusal(decision, id);
  return reportOutcome(service, decision.approval, plan, options);
}
