import type { InstanceRef } from '../model/instance.ts';
import { type Row, rowSchema } from '../model/row.ts';
import type { Scope } from '../model/scope.ts';
import { scopeKey } from '../model/scope.ts';
import { DAY, epochSeconds } from '../model/time.ts';
import {
  getItem,
  getItems,
  type Key,
  listPartition,
  putVersioned,
  type Table,
  type TransactItem,
} from './table.ts';

const TERMINATED_ROWS_KEPT = 7 * DAY;

const partition = (scope: Scope): string => `INSTANCES#${scopeKey(scope)}`;
const keyOf = (ref: InstanceRef): Key => ({ pk: partition(ref), sk: ref.instanceId });

export function readRow(table: Table, ref: InstanceRef): Promise<Row | undefined> {
  return getItem(table, keyOf(ref), rowSchema);
}

export function readRows(table: Table, refs: InstanceRef[]): Promise<Row[]> {
  return getItems(table, refs.map(keyOf), rowSchema);
}

export async function listRows(table: Table, scopes: Scope[]): Promise<Row[]> {
  const lists = await Promise.all(scopes.map((scope) => listPartition(table, partition(scope), rowSchema)));
  return lists.flat();
}

/** `row.version` is the version that was read. */
export function putRow(table: Table, row: Row): TransactItem {
  // An excluded instance keeps its row, or its baseline would be lost by the time it is included again.
  const expiresAt =
    row.ended?.as === 'terminated' ? epochSeconds(row.ended.at + TERMINATED_ROWS_KEPT) : undefined;
  const item = { ...keyOf(row.instance), ...row, expiresAt };
  return putVersioned(table, item);
}
