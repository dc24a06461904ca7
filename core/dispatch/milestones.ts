import { needsAttention } from '../approvals/progress.ts';
import { waitsForPerson } from '../channels/approval-wording.ts';
import type { Memo } from '../model/delivery.ts';
import { type Approval, hasEnded, isRemedy } from '../model/remedy.ts';
import { fingerprint } from './job.ts';

/** Why a person is needed now, if one is. Each further failure is a new reason. */
export function callOf(approval: Approval): string | undefined {
  if (needsAttention(approval)) {
    return `failed ${fingerprint([approval.stop?.why, approval.remarks.filter(({ failed }) => failed)])}`;
  }
  return waitsForPerson(approval) ? approval.state : undefined;
}

/** What deserves a message of its own where messages cannot be edited. */
export function milestoneOf(approval: Approval): string | undefined {
  if (!isRemedy(approval.action)) return undefined;
  const isStartOrEnd = approval.state === 'scheduled' || hasEnded(approval);
  return callOf(approval) ?? (isStartOrEnd ? approval.state : undefined);
}

export async function sayOnce(
  memo: Memo,
  key: string | undefined,
  say: () => Promise<unknown>,
): Promise<void> {
  if (key === undefined || memo.said?.includes(key)) return;
  await say();
  memo.said = [...(memo.said ?? []), key];
}
