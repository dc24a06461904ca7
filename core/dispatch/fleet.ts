import { countBy } from 'es-toolkit';
import type { Entry } from '../channels/overview.ts';
import type { Status } from '../model/status.ts';
import { listRows } from '../store/rows.ts';
import type { Service } from '../store/service.ts';

export interface Fleet {
  size: number;
  counts: Partial<Record<Status, number>>;
  /** Open alerts, by group. */
  alerts: Map<string, Entry>;
}

export async function readFleet({ table, scopes }: Service): Promise<Fleet> {
  const rows = (await listRows(table, scopes)).filter(({ ended }) => !ended);
  const alerts = new Map<string, Entry>();
  for (const { instance, assessment, findings } of rows) {
    for (const { cause, alert } of Object.values(findings)) {
      if (!alert) continue;
      const known = alerts.get(alert.groupId);
      alerts.set(alert.groupId, {
        cause,
        open: (known?.open ?? 0) + 1,
        since: Math.min(known?.since ?? Infinity, alert.joinedAt),
        example: known?.example ?? (instance.name || instance.instanceId),
        isScript: assessment.subject === 'script',
      });
    }
  }
  return { size: rows.length, counts: countBy(rows, ({ assessment }) => assessment.status), alerts };
}
