import { describeDecision, describeProgress } from '../../core/approvals/progress.ts';
import { readCaller } from '../../core/aws/caller.ts';
import { nextCommand } from '../../core/channels/approval-wording.ts';
import { type Approval, type Approver, describeApprover } from '../../core/model/remedy.ts';
import { isoTime } from '../../core/model/time.ts';
import type { Service } from '../../core/store/service.ts';
import { colour, printable } from '../support/terminal.ts';

export async function callerAsApprover({ deployment }: Service): Promise<Approver> {
  return { kind: 'iam', id: (await readCaller(deployment)).arn };
}

export function approvalJson(approval: Approval) {
  const { id, action, state, approvers, total, counts, stores, remarks } = approval;
  return {
    id,
    remedy: action,
    state,
    approvers: approvers.map(describeApprover),
    createdAt: isoTime(approval.createdAt),
    progress: describeProgress(approval),
    total,
    counts,
    stores,
    remarks,
  };
}

export function printApproval(approval: Approval): void {
  const lines = [...describeProgress(approval).split('\n'), nextCommand(approval) ?? []].flat();
  console.log(`${colour.bold(approval.id)}  ${printable(describeDecision(approval))}`);
  for (const line of lines) console.log(`  ${printable(line)}`);
}
