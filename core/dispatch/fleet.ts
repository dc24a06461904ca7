import { countBy, once } from 'es-toolkit';
import type { Entry } from '../channels/overview.ts';
import { CHECKS } from '../checks/index.ts';
import { describeCoverage, describeUnfollowed, unwatchedSources, watchesOf } from '../desired/unfollowed.ts';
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
  /** How many of them all were compared with code. */
  compared: number;
  /** The published versions that none of them follows. */
  unfollowed(): Promise<string[]>;
  /** Open alerts, by id. */
  alerts: Map<string, Entry>;
}

export async function readFleet({ table, scopes, deployment }: Service): Promise<Fleet> {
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
  const compared = rows.filter(({ knowledge }) => isComparedWithCode(knowledge)).length;
  const watched = watchesOf(rows);
  const unfollowed = once(() => unwatchedSources(deployment, watched));
  return { size: rows.length, counts, notCompared, compared, unfollowed, alerts };
}

/** What the digest says was compared. It goes out even if the bucket cannot be listed. */
export async function describeComparison({ compared, size, unfollowed }: Fleet): Promise<string> {
  const sources = await unfollowed().catch(() => []);
  return [
    describeCoverage(compared, size),
    ...(sources.length > 0 ? [describeUnfollowed(sources)] : []),
  ].join(' ');
}
