import { randomUUID } from 'node:crypto';
import { autoApprove } from '../approvals/rules/apply.ts';
import { gated, isResting } from '../approvals/schedule.ts';
import { SUPERSEDED } from '../approvals/words.ts';
import { startExecution } from '../aws/executions.ts';
import { ended, stopped } from '../model/approval-state.ts';
import { errorName } from '../model/errors.ts';
import { type Approval, hasEnded, isRemedy, type Stop } from '../model/remedy.ts';
import { endLapsedStores } from '../remedies/stores/lapsed.ts';
import { isSuperseded, shareOneSource } from '../remedies/targets.ts';
import { readApprovals, updateApproval } from '../store/approvals.ts';
import { listGroups, listMembers } from '../store/groups.ts';
import { readManifest } from '../store/manifests.ts';
import { deleteOwedStart, listOwedStarts } from '../store/owed-starts.ts';
import { readPause } from '../store/pause.ts';
import { listPendingStores } from '../store/pending-stores.ts';
import { readRow, readRows } from '../store/rows.ts';
import type { Service } from '../store/service.ts';
import { transact } from '../store/table.ts';
import { advanceApproval } from './start.ts';

/** Saves people from being asked to continue, or to second, something that would skip every instance. */
async function isOutrun(service: Service, approval: Approval): Promise<boolean> {
  const rest = (await readManifest(service, approval.id))?.targets.slice(approval.wave.to) ?? [];
  const [next] = rest;
  const row = next && shareOneSource(rest) ? await readRow(service.table, next) : undefined;
  return next !== undefined && row !== undefined && isSuperseded(next, row);
}

async function tendOne(service: Service, approval: Approval, paused: boolean): Promise<void> {
  const { config, table } = service;
  const remedy = isRemedy(approval.action);
  const outrun = remedy && approval.state !== 'running' && (await isOutrun(service, approval));
  await updateApproval(table, approval.id, (current, now) => {
    if (hasEnded(current)) return undefined;
    if (remedy && config.mode === 'detect') {
      // The function that would finish the instances under way is gone.
      const stop: Stop = { as: 'cancelled', why: 'The deployment now only detects.' };
      return ended(stopped(current, stop, now), now);
    }
    if (outrun && !current.stop) return stopped(current, { as: 'superseded', why: SUPERSEDED }, now);
    const next = gated(config, current, paused && remedy, now);
    // Only the runner knows whether a job is under way.
    return next && isResting(next) && current.state === 'running' ? undefined : next;
  });
  await advanceApproval(service, approval.id);
}

/** How many instances that we stopped should be running by now, and have not been seen to be. */
async function countLeftStopped({ table }: Service): Promise<number> {
  const overdue = (await listOwedStarts(table)).filter(({ dueAt }) => dueAt <= Date.now());
  let leftStopped = 0;
  for (const owed of overdue) {
    const row = await readRow(table, owed);
    const back = row?.instance.state === 'running' && row.instance.launchTime > owed.stoppedAt;
    if (back || row?.ended?.as === 'terminated') await transact(table, [deleteOwedStart(table, owed)]);
    else leftStopped++;
  }
  return leftStopped;
}

/** Rules get another look at instances that had to wait for a pause, or for an earlier approval, to end. */
async function applyRules(service: Service): Promise<void> {
  const statuses: string[] = service.config.autoRemediate.flatMap((rule) => rule.statuses);
  if (statuses.length === 0) return;
  for (const group of await listGroups(service.table)) {
    if (!statuses.includes(group.cause.topic)) continue;
    const open = (await listMembers(service.table, group.id)).filter(({ left }) => !left);
    await autoApprove(service, group, await readRows(service.table, open));
  }
}

/** Picks up whatever an event should have set going, and ends what has lapsed. Called after every sweep. */
export async function tendApprovals(service: Service): Promise<{ instancesLeftStopped: number }> {
  const { config, deployment, log, table } = service;
  // Nothing below may keep the count of stopped instances from being reported.
  const instancesLeftStopped = await countLeftStopped(service);
  const attempt = <T>(what: string, work: Promise<T>): Promise<T | undefined> =>
    work.catch((error: unknown) => void log.error(`Could not ${what}`, { error: errorName(error) }));

  const paused = (await readPause(table)) !== undefined;
  for (const approval of await readApprovals(table)) {
    if (!hasEnded(approval))
      await attempt(`tend approval ${approval.id}`, tendOne(service, approval, paused));
  }
  const storeIsDue = await attempt(
    'tend pending stores',
    endLapsedStores(service, await listPendingStores(table)),
  );
  if (config.mode === 'remediate' && (instancesLeftStopped > 0 || (storeIsDue && !paused))) {
    await attempt('start chores', startExecution(deployment, `chores-${randomUUID()}`, { kind: 'chores' }));
  }
  await attempt('apply the rules', applyRules(service));
  return { instancesLeftStopped };
}
