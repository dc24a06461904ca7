import { amendRow } from '../findings/amend.ts';
import { checkInstances } from '../findings/check.ts';
import { errorName } from '../model/errors.ts';
import type { Note } from '../model/history.ts';
import type { InstanceRef } from '../model/instance.ts';
import { isLeased, type Row } from '../model/row.ts';
import type { Scope } from '../model/scope.ts';
import { readRow } from '../store/rows.ts';
import type { Service } from '../store/service.ts';

export function isLeasedToOther(row: Row, approvalId: string, now = Date.now()): boolean {
  return isLeased(row, now) && row.lease?.approvalId !== approvalId;
}

/** False when another remedy holds it, or the instance has no row. */
export async function takeLease(
  service: Service,
  ref: InstanceRef,
  approvalId: string,
  duration: number,
): Promise<boolean> {
  const leased = await amendRow(service, ref, (row, now) => {
    if (isLeasedToOther(row, approvalId, now)) return undefined;
    return { row: { ...row, lease: { approvalId, until: now + duration } } };
  });
  return leased !== undefined;
}

/** Gives the lease back, if this approval holds it, and adds to the instance's history. */
export async function releaseLease(
  service: Service,
  ref: InstanceRef,
  approvalId: string,
  notes: Note[] = [],
): Promise<void> {
  await amendRow(service, ref, (row) => {
    const lease = row.lease?.approvalId === approvalId ? undefined : row.lease;
    return { row: { ...row, lease }, notes };
  });
}

/** The row after reading the instance and its desired version anew. */
export async function freshRow(service: Service, ref: InstanceRef): Promise<Row | undefined> {
  await checkInstances(service, ref, [ref.instanceId], { fresh: true });
  return readRow(service.table, ref);
}

/** The read that lets a finding close. If it fails, the finding stays open until the next one. */
export async function verify(service: Service, scope: Scope, instanceIds: string[]): Promise<void> {
  try {
    await checkInstances(service, scope, instanceIds, { fresh: true });
  } catch (error) {
    service.log.warn('Could not check after a remedy', { instanceIds, error: errorName(error) });
  }
}
