import { isEqual } from 'es-toolkit';
import type { Outcome } from '../model/group.ts';
import type { Note } from '../model/history.ts';
import { refOf } from '../model/instance.ts';
import { FINDING_SLOTS, type Finding, type FindingSlot, type Row } from '../model/row.ts';
import { putMember, raiseRevision } from '../store/groups.ts';
import { appendHistory } from '../store/history.ts';
import { putRow } from '../store/rows.ts';
import type { Service } from '../store/service.ts';
import { type Table, type TransactItem, transact } from '../store/table.ts';

/** How often a row is read again when other writers keep getting in first. */
export const MAX_CONFLICTS = 8;

/** As the table sees it, where a field set to undefined is no field. */
export function isSameRow(before: Row | undefined, after: Row): boolean {
  return before !== undefined && isEqual(before, JSON.parse(JSON.stringify(after)));
}

function outcomeOf(row: Row, slot: FindingSlot): Outcome {
  const finding = row.findings[slot];
  const { status } = row.assessment;
  if (row.ended) return row.ended.as;
  if (finding) return finding.quiet === 'accepted' || finding.quiet === 'snoozed' ? finding.quiet : 'moved';
  return slot === 'drift' && (status === 'in-sync' || status === 'patched') ? status : 'cleared';
}

function groupWrites(table: Table, before: Row | undefined, row: Row, now: number): TransactItem[] {
  const writesFor = ({ alert, cause, inherited }: Finding, left?: Outcome): TransactItem[] => {
    if (!alert) return [];
    const member = {
      ...refOf(row.instance),
      name: row.instance.name,
      inherited,
      joinedAt: alert.joinedAt,
      left: left && { at: now, outcome: left },
    };
    return [putMember(table, alert.groupId, member), raiseRevision(table, alert.groupId, cause, now)];
  };
  return FINDING_SLOTS.flatMap((slot) => {
    const [earlier, finding] = [before?.findings[slot], row.findings[slot]];
    const leaves = earlier && earlier.alert?.groupId !== finding?.alert?.groupId;
    return [
      ...(leaves ? writesFor(earlier, outcomeOf(row, slot)) : []),
      ...(finding ? writesFor(finding) : []),
    ];
  });
}

/** Writes a row with its groups and history, all or nothing. False means that another writer got in first. */
export async function commit(
  { table, config }: Service,
  before: Row | undefined,
  row: Row,
  notes: Note[],
  now: number,
): Promise<boolean> {
  if (isSameRow(before, row) && notes.length === 0) return true;
  const entries = notes.map((note) => ({ at: now, ...refOf(row.instance), ...note }));
  return transact(table, [
    putRow(table, row),
    ...groupWrites(table, before, row, now),
    ...appendHistory(table, entries, config.historyDays),
  ]);
}
