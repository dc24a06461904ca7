import { amendRow } from '../findings/amend.ts';
import type { Note } from '../model/history.ts';
import type { InstanceRef } from '../model/instance.ts';
import { isLeasedToOther } from '../model/lease.ts';
import { ignoreUnreadable } from '../store/codec.ts';
import type { Service } from '../store/service.ts';

/** Reserves the instance for one approval. False when another holds it, or the instance has no row. */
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

/** Gives the lease back, if this approval holds it, and adds to the instance's history. In an unreadable row it lapses by itself. */
export async function releaseLease(
  service: Service,
  ref: InstanceRef,
  approvalId: string,
  notes: Note[] = [],
): Promise<void> {
  await amendRow(service, ref, (row) => {
    const lease = row.lease?.approvalId === approvalId ? undefined : row.lease;
    return { row: { ...row, lease }, notes };
  }).catch(ignoreUnreadable);
}
