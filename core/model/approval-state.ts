import { uniq } from 'es-toolkit';
import { accountKey } from './accounts.ts';
import { type Approval, type Approver, hasEnded, type Manifest, type Stop } from './remedy.ts';

const MAX_REMARKS = 5;

export function newApproval(
  id: string,
  manifest: Manifest,
  approver: Approver,
  validUntil: number,
): Approval {
  const now = Date.now();
  const { targets } = manifest;
  return {
    id,
    version: 0,
    action: manifest.action,
    groupId: manifest.groupId,
    teams: manifest.teams,
    accounts: targets.some(({ account }) => account) ? uniq(targets.map(accountKey)) : undefined,
    approvers: [approver],
    state: 'running',
    createdAt: now,
    updatedAt: now,
    validUntil,
    total: targets.length,
    wave: { number: 0, from: 0, to: 0 },
    counts: { done: 0, skipped: 0, failed: 0 },
    stores: { waiting: 0, written: 0, dropped: 0 },
    remarks: [],
  };
}

export function finishedCount({ counts }: Approval): number {
  return counts.done + counts.skipped + counts.failed;
}

/** No job is open: every target of every wave so far is accounted for. */
export function isBetweenWaves(approval: Approval): boolean {
  return finishedCount(approval) >= approval.wave.to;
}

export function ended(approval: Approval, now: number): Approval {
  const state = approval.stop?.as ?? 'done';
  return { ...approval, state, endedAt: now, notBefore: undefined, detail: undefined };
}

const GRAVITY: Stop['as'][] = ['expired', 'superseded', 'cancelled', 'halted'];

/** Lets no further instance be started on, and ends the approval at once if none is under way. The gravest reason is the one kept. */
export function stopped(approval: Approval, stop: Stop, now: number): Approval {
  const graver = !approval.stop || GRAVITY.indexOf(stop.as) > GRAVITY.indexOf(approval.stop.as);
  const next = graver ? { ...approval, stop: { by: approval.stop?.by, ...stop, at: now } } : approval;
  if (hasEnded(next)) return stop.as === 'halted' ? { ...next, state: 'halted' } : next;
  return isBetweenWaves(next) ? ended(next, now) : next;
}

export function withRemark(approval: Approval, remark: Approval['remarks'][number]): Approval {
  const remarks = [...approval.remarks, remark].sort((a, b) => Number(b.failed) - Number(a.failed));
  return { ...approval, remarks: remarks.slice(0, MAX_REMARKS) };
}
