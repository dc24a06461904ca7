import { readApprovals, updateApproval } from '../store/approvals.ts';
import { deletePause, type Pause, readPause, writePause } from '../store/pause.ts';
import { maintainAfter } from '../store/pending-stores.ts';
import type { Service } from '../store/service.ts';
import { rescheduled } from './schedule.ts';

/** No remedy is approved, and no further instance is started on, until `resumeRemedies`. Returns the pause in force. */
export async function pauseRemedies({ table }: Service, by: string, reason?: string): Promise<Pause> {
  const existing = await readPause(table);
  if (existing) return existing;
  const pause = { by, at: Date.now(), reason };
  await writePause(table, pause);
  return pause;
}

/** Returns the pause that was lifted, if there was one. */
export async function resumeRemedies(service: Service): Promise<Pause | undefined> {
  const { config, table } = service;
  const pause = await readPause(table);
  await deletePause(table);
  for (const { id, state } of await readApprovals(table)) {
    if (state === 'paused')
      await updateApproval(table, id, (approval, now) => rescheduled(config, approval, false, now));
  }
  if (pause) await maintainAfter(service, 0);
  return pause;
}
