import type { Note } from '../model/history.ts';
import type { InstanceRef } from '../model/instance.ts';
import type { Row } from '../model/row.ts';
import { readRow } from '../store/rows.ts';
import type { Service } from '../store/service.ts';
import { createBootRecorder } from './boots.ts';
import { commit, isSameRow, MAX_CONFLICTS } from './commit.ts';
import { notesOn } from './notes.ts';
import { reconcile } from './reconcile.ts';

/** Returns the edited row, or nothing to leave it alone. It is called again if the row moves meanwhile. */
export type Amendment = (row: Row, now: number) => { row: Row; notes?: Note[] } | undefined;

/** Edits a row without looking at the instance, so it closes no finding. Undefined if declined, or there is no row. */
export async function amendRow(
  service: Service,
  ref: InstanceRef,
  amend: Amendment,
): Promise<Row | undefined> {
  for (let attempt = 0; attempt < MAX_CONFLICTS; attempt++) {
    const before = await readRow(service.table, ref);
    const now = Date.now();
    const edit = before && amend(before, now);
    if (!edit) return undefined;
    const row = reconcile(edit.row, before, { config: service.config, now, freshRead: false });
    const notes = notesOn(before, row, { said: edit.notes });
    if (isSameRow(before, row) && notes.length === 0) return before;
    await createBootRecorder(service)(before, row);
    if (await commit(service, before, row, notes, now, edit.row)) return { ...row, version: row.version + 1 };
  }
  throw new Error(`The row of ${ref.instanceId} kept changing`);
}
