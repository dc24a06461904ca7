import { countBy } from 'es-toolkit';
import type { Entry } from '../channels/overview.ts';
import { CHECKS } from '../checks/index.ts';
import { checkFindings } from '../findings/verdicts.ts';
import { isComparedWithCode } from '../model/knowledge.ts';
import type { Status } from '../model/status.ts';
import { listRows } from '../store/rows.ts';
import type { Service } from '../store/service.ts';

export interface Fleet {
  size: number;
  counts: Partial<Record<Status, number>>;
  /** How many of the `in-sync` were compared only with their baselines. */
  notCompared: number;
  /** Open alerts, by id. */
  alerts: Map<string, Entry>;
}

export async function readFleet({ table, scopes }: Service): Promise<Fleet> {
  const rows = (await listRows(table, scopes)).filter(({ ended }) => !ended);
  const alerts = new Map<string, Entry>();
  for (const row of rows) {
    const { instance } = row;
    for (const { check, cause, alert } of checkFindings(row)) {
      if (!alert) continue;
      const known = alerts.get(alert.groupId);
      alerts.set(alert.groupId, {
        cause,
        open: (known?.open ?? 0) + 1,
        since: Math.min(known?.since ?? Infinity, alert.joinedAt),
        example: known?.example ?? (instance.name || instance.instanceId),
        isScript: CHECKS.find(({ name }) => name === check)?.subject === 'script',
      });
    }
  }
  const counts = countBy(rows, ({ assessment }) => assessment.status);
  const notCompared = rows.filter(
    ({ assessment, knowledge }) => assessment.status === 'in-sync' && !isComparedWithCode(knowledge),
  ).length;
  return { size: rows.length, counts, notCompared, alerts };
}
