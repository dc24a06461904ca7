import type { InstanceRef } from '../model/instance.ts';
import { refKey } from '../model/instance.ts';
import { type OwedStart, owedStartSchema } from '../model/job.ts';
import { FORMAT, type Key, listPartition, type Table, type TransactItem } from './table.ts';

const PARTITION = 'REMEDY#OWED-STARTS';

type OwedBy = InstanceRef & { approvalId: string };

const keyOf = (owed: OwedBy): Key => ({
  pk: PARTITION,
  sk: `${refKey(owed)}#${owed.approvalId}`,
});

export function listOwedStarts(table: Table): Promise<OwedStart[]> {
  return listPartition(table, PARTITION, owedStartSchema);
}

export function putOwedStart(table: Table, owed: OwedStart): TransactItem {
  return { Put: { TableName: table.name, Item: { ...keyOf(owed), format: FORMAT, ...owed } } };
}

export function deleteOwedStart(table: Table, owed: OwedBy): TransactItem {
  return { Delete: { TableName: table.name, Key: keyOf(owed) } };
}
