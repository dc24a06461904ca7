import type { Row } from '../model/row.ts';
import { type Scope, scopeOf } from '../model/scope.ts';
import { isUnreadableRow, readRows } from '../store/rows.ts';
import type { Table } from '../store/table.ts';

export class UnreadableMember extends Error {
  override name = 'UnreadableMember';
}

/** The rows of a group's members. It throws for one that cannot be read, which may hold a reason to keep that member. */
export async function readMemberRows(table: Table, scope: Scope, instanceIds: string[]): Promise<Row[]> {
  const refs = instanceIds.map((instanceId) => ({ ...scopeOf(scope), instanceId }));
  const rows = await readRows(table, refs);
  const unreadable = refs.find((ref) => isUnreadableRow(table, ref));
  if (unreadable)
    throw new UnreadableMember(`The row of its member ${unreadable.instanceId} cannot be read.`);
  return rows;
}
