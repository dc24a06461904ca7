// An instance's row. Release 429cf8f erases the fields that it does not know whenever it rewrites a row, so
// the checks' own facts and any further findings are in a companion item, written in the same transaction.
import { compact, keyBy } from 'es-toolkit';
import * as z from 'zod';
import { type InstanceRef, instanceRefSchema, refKey, refOf } from '../model/instance.ts';
import { knowledgeSchema } from '../model/knowledge.ts';
import { type Row, rowSchema } from '../model/row.ts';
import { type Scope, scopeKey } from '../model/scope.ts';
import { DAY, epochSeconds } from '../model/time.ts';
import {
  FORMAT,
  getItem,
  getItems,
  type Key,
  listPartition,
  putVersioned,
  type Table,
  type TransactItem,
  wasUnreadable,
} from './table.ts';

const TERMINATED_ROWS_KEPT = 7 * DAY;

const partition = (scope: Scope): string => `INSTANCES#${scopeKey(scope)}`;
const keyOf = (ref: InstanceRef): Key => ({ pk: partition(ref), sk: ref.instanceId });

const companionPartition = (scope: Scope): string => `INSTANCES#CHECKS#${scopeKey(scope)}`;
const companionKey = (ref: InstanceRef): Key => ({ pk: companionPartition(ref), sk: `OF#${ref.instanceId}` });

/** `hasCompanion: false` saves a read. It is absent once an older release has written the row. */
const itemSchema = rowSchema.extend({ hasCompanion: z.boolean().optional() });
type RowItem = z.infer<typeof itemSchema>;

const companionSchema = z.object({
  of: instanceRefSchema,
  facts: knowledgeSchema.shape.facts,
  otherFindings: rowSchema.shape.otherFindings,
});
type Companion = z.infer<typeof companionSchema>;

/** Tells a row that a list left out because it cannot be read from an instance that has no row. */
export const isUnreadableRow = (table: Table, ref: InstanceRef): boolean =>
  wasUnreadable(table, keyOf(ref)) || wasUnreadable(table, companionKey(ref));

/**
 * Companions are read after their rows, so none is older than its row. One that is newer means that the row
 * has been written again, and a write based on this read then fails its condition.
 */
async function withCompanions(
  table: Table,
  items: RowItem[],
  read: (refs: InstanceRef[]) => Promise<Companion[]>,
): Promise<Row[]> {
  const refs = items.filter(({ hasCompanion }) => hasCompanion !== false).map(({ instance }) => instance);
  const companions = keyBy(refs.length > 0 ? await read(refs) : [], ({ of }) => refKey(of));
  return items.flatMap(({ hasCompanion, ...row }) => {
    if (hasCompanion === false) return row;
    // An unreadable companion may hold a critical finding, so its row is left out with it.
    if (isUnreadableRow(table, row.instance)) return [];
    const { facts, otherFindings } = companions[refKey(row.instance)] ?? {};
    const knowledge = facts ? { ...row.knowledge, facts } : row.knowledge;
    return { ...row, knowledge, ...(otherFindings && { otherFindings }) };
  });
}

export async function readRow(table: Table, ref: InstanceRef): Promise<Row | undefined> {
  const item = await getItem(table, keyOf(ref), itemSchema);
  const readCompanion = async () => compact([await getItem(table, companionKey(ref), companionSchema)]);
  return item && (await withCompanions(table, [item], readCompanion))[0];
}

export async function readRows(table: Table, refs: InstanceRef[]): Promise<Row[]> {
  const items = await getItems(table, refs.map(keyOf), itemSchema);
  return withCompanions(table, items, (wanted) => getItems(table, wanted.map(companionKey), companionSchema));
}

export async function listRows(table: Table, scopes: Scope[]): Promise<Row[]> {
  const listScope = async (scope: Scope) =>
    withCompanions(table, await listPartition(table, partition(scope), itemSchema), () =>
      listPartition(table, companionPartition(scope), companionSchema),
    );
  return (await Promise.all(scopes.map(listScope))).flat();
}

const needsCompanion = (row: Row): boolean =>
  row.knowledge.facts !== undefined || row.otherFindings !== undefined;

/** `row.version` is the version that was read, and `before` is the row as it was read. */
export function putRow(table: Table, row: Row, before?: Row): TransactItem[] {
  const {
    otherFindings,
    knowledge: { facts, ...knowledge },
    ...rest
  } = row;
  // An excluded instance keeps its row, or its baseline would be lost by the time it is included again.
  const expiresAt =
    row.ended?.as === 'terminated' ? epochSeconds(row.ended.at + TERMINATED_ROWS_KEPT) : undefined;
  const hasCompanion = needsCompanion(row);
  const item = { ...keyOf(row.instance), ...rest, knowledge, hasCompanion, expiresAt };
  if (!hasCompanion && !(before && needsCompanion(before))) return [putVersioned(table, item)];

  const companion = {
    ...companionKey(row.instance),
    format: FORMAT,
    of: refOf(row.instance),
    facts,
    otherFindings,
    // Writers of rows may not delete, so a companion with nothing left to hold is emptied and expires.
    expiresAt: hasCompanion ? expiresAt : epochSeconds(Date.now()),
  };
  return [putVersioned(table, item), { Put: { TableName: table.name, Item: companion } }];
}
