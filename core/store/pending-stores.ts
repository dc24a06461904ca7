import { enqueue } from '../aws/queue.ts';
import type { InstanceRef } from '../model/instance.ts';
import { refKey } from '../model/instance.ts';
import { type PendingStore, pendingStoreSchema, STORE_AFTER_STOP } from '../model/job.ts';
import type { Service } from './service.ts';
import { getItem, type Key, listPartition, putVersioned, type Table, type TransactItem } from './table.ts';

const PARTITION = 'REMEDY#STORES';

const keyOf = (ref: InstanceRef): Key => ({
  pk: PARTITION,
  sk: refKey(ref),
});

export function readPendingStore(table: Table, ref: InstanceRef): Promise<PendingStore | undefined> {
  return getItem(table, keyOf(ref), pendingStoreSchema);
}

export function listPendingStores(table: Table): Promise<PendingStore[]> {
  return listPartition(table, PARTITION, pendingStoreSchema);
}

export function putPendingStore(table: Table, pending: PendingStore): TransactItem {
  const item = { ...keyOf(pending.target), ...pending };
  return putVersioned(table, item);
}

/** Holds only if the item is still as it was read. */
export function deletePendingStore(table: Table, pending: PendingStore): TransactItem {
  return {
    Delete: {
      TableName: table.name,
      Key: keyOf(pending.target),
      ConditionExpression: 'version = :read AND approvalId = :approvalId',
      ExpressionAttributeValues: { ':read': pending.version, ':approvalId': pending.approvalId },
    },
  };
}

/** Has `dispatch` look over the approvals and pending stores after `delay`, rather than at the next sweep. */
export function maintainAfter(service: Service, delay: number): Promise<void> {
  return enqueue(service.deployment, 'wake', { kind: 'tend' }, delay);
}

/** Call this when an instance has just stopped. */
export async function wakeForPendingStore(service: Service, ref: InstanceRef): Promise<void> {
  if (service.config.mode !== 'remediate') return;
  if (await readPendingStore(service.table, ref)) await maintainAfter(service, STORE_AFTER_STOP);
}
