import { groupBy, isEqual, memoize, once } from 'es-toolkit';
import { onlineAgents } from '../../aws/run-command.ts';
import { hasStopProtection, readStopFacts, type StopFacts } from '../../aws/stop-facts.ts';
import { refKey } from '../../model/instance.ts';
import type { Row } from '../../model/row.ts';
import type { Scope } from '../../model/scope.ts';
import { scopeKey } from '../../model/scope.ts';
import { allows } from '../../model/tags.ts';
import { hasFailedBefore } from '../../store/ledger.ts';
import { listPendingStores } from '../../store/pending-stores.ts';
import type { Service } from '../../store/service.ts';
import { type ContentReader, contentReader } from '../content.ts';
import { isRelevant, obstacleTo } from '../fit.ts';
import { subjectTrack } from '../needs.ts';
import { groupKey, refreshGoalOf } from '../targets.ts';
import { planRefresh, type RefreshPlan } from './refresh-plan.ts';

/** Past these sizes a look-up is left to the check that comes before each instance is touched. */
const MAX_PROTECTION_READS = 20;
const MAX_AGENT_READS = 200;

/** What offers need to know beyond the rows. Each kind of fact is read on first use, in batches, once. */
export interface Survey {
  content: ContentReader;
  stopFacts(row: Row): Promise<StopFacts | undefined>;
  isStopProtected(row: Row): Promise<boolean>;
  isAgentOffline(row: Row): Promise<boolean>;
  isStoreWaiting(row: Row): Promise<boolean>;
  /** Its desired version has failed, here or on another instance. */
  hasFailed(row: Row): Promise<boolean>;
  refreshPlan(row: Row): Promise<RefreshPlan | { refusal: string }>;
}

function idsByRegion(rows: Row[]): (scope: Scope) => string[] {
  const scopes = groupBy(rows, ({ instance }) => scopeKey(instance));
  return (scope) => (scopes[scopeKey(scope)] ?? []).map(({ instance }) => instance.instanceId);
}

/** One member stands for its group in the manifest, so the plan that is shown must be that of them all. */
async function planForGroup(service: Service, row: Row, rows: Row[]): ReturnType<typeof planRefresh> {
  const goal = refreshGoalOf(row);
  const members = rows.filter(
    (other) =>
      groupKey(other) === groupKey(row) && isRelevant('refresh', other) && !obstacleTo('refresh', other),
  );
  if (members.every((member) => isEqual(refreshGoalOf(member), goal))) {
    return planRefresh(service, row.instance, goal);
  }
  return { refusal: 'Its members follow different template versions. Select only those of one version.' };
}

export function survey(service: Service, rows: Row[]): Survey {
  const restartable = rows.filter(({ instance }) => allows(instance.tags, 'restart'));
  const stopFacts = memoize((scope: Scope) => readStopFacts(scope, idsByRegion(restartable)(scope)), {
    getCacheKey: scopeKey,
  });
  const online = memoize((scope: Scope) => onlineAgents(scope, idsByRegion(rows)(scope)), {
    getCacheKey: scopeKey,
  });
  const waiting = once(async () => {
    const pending = await listPendingStores(service.table);
    return new Map(pending.map(({ target }) => [refKey(target), target]));
  });
  const refreshPlan = memoize((row: Row) => planForGroup(service, row, rows), { getCacheKey: groupKey });
  const failed = memoize((hash: string) => hasFailedBefore(service.table, hash));
  return {
    content: contentReader(service),
    stopFacts: async ({ instance }) => (await stopFacts(instance)).get(instance.instanceId),
    isStopProtected: async ({ instance }) =>
      restartable.length <= MAX_PROTECTION_READS && hasStopProtection(instance),
    isAgentOffline: async ({ instance }) =>
      rows.length <= MAX_AGENT_READS && !(await online(instance)).has(instance.instanceId),
    isStoreWaiting: async ({ instance, knowledge }) => {
      const target = (await waiting()).get(refKey(instance));
      if (!target) return false;
      return (
        target.desiredHash === knowledge.userData.desired?.hash &&
        target.storedHash === knowledge.stored?.hash
      );
    },
    hasFailed: (row) => failed(subjectTrack(row).desired?.hash ?? ''),
    refreshPlan,
  };
}
