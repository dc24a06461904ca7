// A snooze stays in its row until the next look at the instance, which can be long after it has ended.
import { notesOn } from '../../core/findings/notes.ts';
import { reconcile } from '../../core/findings/reconcile.ts';
import type { Config } from '../../core/model/config.ts';
import type { HistoryEntry } from '../../core/model/history.ts';
import { refOf } from '../../core/model/instance.ts';
import type { Row } from '../../core/model/row.ts';

/** The row as that look will leave it, and what the history does not say yet. Nothing is written. */
export function withoutEndedSnooze(stored: Row, config: Config): { row: Row; unrecorded: HistoryEntry[] } {
  const now = Date.now();
  const at = stored.snoozed?.until;
  if (at === undefined || at > now) return { row: stored, unrecorded: [] };
  const row = reconcile(stored, stored, { config, now, freshRead: false });
  return {
    row,
    unrecorded: notesOn(stored, row, {}).map((note) => ({ at, ...refOf(row.instance), ...note })),
  };
}
