import { describeApprovers } from '../../approvals/words.ts';
import { accountKey } from '../../model/accounts.ts';
import { stopped, withRemark } from '../../model/approval-state.ts';
import type { HistoryEntry } from '../../model/history.ts';
import { refOf } from '../../model/instance.ts';
import type { PendingStore } from '../../model/job.ts';
import type { Approval, Target } from '../../model/remedy.ts';
import { wasCalledOff } from '../../model/remedy.ts';
import { DAY } from '../../model/time.ts';
import { targetName } from '../../remedies/targets.ts';
import { readApproval, updateApproval } from '../../store/approvals.ts';
import { appendHistory } from '../../store/history.ts';
import { deletePendingStore, putPendingStore, readPendingStore } from '../../store/pending-stores.ts';
import type { Service } from '../../store/service.ts';
import { type TransactItem, transact } from '../../store/table.ts';
import { releaseLease } from '../lease.ts';

export interface StoreEnding {
  as: 'written' | 'dropped' | 'failed';
  why: string;
}

function tallied(approval: Approval, target: Target, { as, why }: StoreEnding, now: number): Approval {
  const about = targetName(target);
  const column = as === 'written' ? 'written' : 'dropped';
  const stores = {
    ...approval.stores,
    waiting: approval.stores.waiting - 1,
    [column]: approval.stores[column] + 1,
  };
  // An approval that was called off says so once, and needs no remark for each instance.
  if (as === 'written' || (as === 'dropped' && wasCalledOff(approval))) return { ...approval, stores };
  const remarked = withRemark(
    { ...approval, stores, whyNotStored: why.replace('Not stored. ', '') },
    { about, why, failed: as === 'failed' },
  );
  return as === 'failed'
    ? stopped(remarked, { as: 'halted', why: `${about}: ${why}`, reportedBy: accountKey(target) }, now)
    : remarked;
}

/** Removes a pending store, and tells its approval and the instance's history how it ended. */
export async function endStore(service: Service, pending: PendingStore, ending: StoreEnding): Promise<void> {
  const { table, config } = service;
  const { approvalId, target } = pending;
  // The removal comes last and carries the history with it, because after it nothing would try again.
  await releaseLease(service, target, approvalId);
  const approval = await readApproval(table, approvalId);
  const entry: HistoryEntry = {
    at: Date.now(),
    ...refOf(target),
    type: 'remedy',
    summary: ending.why,
    actor: approval && describeApprovers(approval),
    approvalId,
    desiredHash: target.desiredHash,
  };
  const removal = [deletePendingStore(table, pending), ...appendHistory(table, [entry], config.historyDays)];
  const edit = (current: Approval, now: number) => tallied(current, target, ending, now);
  await (approval ? updateApproval(table, approvalId, edit, removal) : transact(table, removal));
}

/** The write that makes a store pending, in place of any earlier one. */
export async function parkStore(service: Service, approvalId: string, target: Target): Promise<TransactItem> {
  const earlier = await readPendingStore(service.table, target);
  // One of this same approval means that another execution has closed the job, as the caller is about to find.
  if (earlier && earlier.approvalId !== approvalId) {
    await endStore(service, earlier, { as: 'dropped', why: 'Not stored. A later approval took its place.' });
  }
  const validUntil = Date.now() + service.config.expiry.storeDays * DAY;
  return putPendingStore(service.table, { approvalId, version: 0, target, validUntil, tries: 0 });
}
