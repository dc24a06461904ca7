import { randomUUID } from 'node:crypto';
import { hasNewerVersion } from '../approvals/coverage.ts';
import { whyCalledOff } from '../approvals/gate.ts';
import { saveHolds } from '../approvals/holds.ts';
import type { Memory } from '../approvals/memory.ts';
import { openMemory } from '../approvals/memory.ts';
import { autoApprove } from '../approvals/rules/apply.ts';
import { isResting, rescheduled } from '../approvals/schedule.ts';
import { ended, stopped, withRemark } from '../model/approval-state.ts';
import { errorName } from '../model/errors.ts';
import { type Approval, hasEnded, isRemedy, type Stop } from '../model/remedy.ts';
import { DEFINITIONS, ignoresUserData } from '../remedies/definitions.ts';
import { SUPERSEDED } from '../remedies/job.ts';
import { shareOneSource, targetName } from '../remedies/targets.ts';
import { listAlerts, listMembers } from '../store/alerts.ts';
import { readApprovals, updateApproval } from '../store/approvals.ts';
import { listJobs } from '../store/jobs.ts';
import { readManifest } from '../store/manifests.ts';
import { deleteOwedStart, listOwedStarts } from '../store/owed-starts.ts';
import { readPause } from '../store/pause.ts';
import { listPendingStores } from '../store/pending-stores.ts';
import { readRow, readRows } from '../store/rows.ts';
import type { Service } from '../store/service.ts';
import { transact } from '../store/table.ts';
import { endLapsedStores } from './pending-stores/ending.ts';
import { advanceApproval, startWork } from './start.ts';

/** Why the gate would turn away all that a waiting approval has left. Nobody should be asked to continue or second that. */
async function whyPointless(service: Service, memory: Memory, approval: Approval): Promise<Stop | undefined> {
  if (ignoresUserData(approval.action)) return undefined;
  const remaining = (await readManifest(service, approval.id))?.targets.slice(approval.wave.to) ?? [];
  const [next] = remaining;
  if (!next || !shareOneSource(remaining)) return undefined;
  const row = await readRow(service.table, next);
  if (row && hasNewerVersion(next, row)) return { as: 'superseded', why: SUPERSEDED.why };
  const why = await whyCalledOff(service, memory, approval, next, row);
  return why ? { as: 'cancelled', why } : undefined;
}

/** In `detect` there is no function to finish the jobs under way, and no right to undo them. People must be told what is left. */
async function abandon({ table }: Service, { id, action, wave }: Approval): Promise<void> {
  const undone = (await listJobs(table, id, wave)).flatMap((job) => {
    const what =
      job.phase === 'closed' || !isRemedy(action) ? undefined : DEFINITIONS[action].leftUndone?.(job);
    return what ? [{ about: targetName(job.target), why: what, failed: true }] : [];
  });
  const stop: Stop = { as: 'cancelled', why: 'The deployment now only detects.' };
  await updateApproval(table, id, (current, now) =>
    hasEnded(current) ? undefined : ended(stopped(undone.reduce(withRemark, current), stop, now), now),
  );
}

async function maintainApproval(
  service: Service,
  memory: Memory,
  approval: Approval,
  paused: boolean,
): Promise<void> {
  const { config, table } = service;
  const remedy = isRemedy(approval.action);
  if (remedy && config.mode === 'detect') return abandon(service, approval);
  const pointless =
    remedy && approval.state !== 'running' ? await whyPointless(service, memory, approval) : undefined;
  await updateApproval(table, approval.id, (current, now) => {
    if (hasEnded(current)) return undefined;
    if (pointless && !current.stop) return stopped(current, pointless, now);
    const next = rescheduled(config, current, paused && remedy, now);
    // Only its execution knows whether a job is under way.
    return next && isResting(next) && current.state === 'running' ? undefined : next;
  });
  await advanceApproval(service, approval.id);
}

/** How many instances that we stopped should be running by now, and have not been seen to be. */
async function countLeftStopped({ table }: Service): Promise<number> {
  const overdue = (await listOwedStarts(table)).filter(({ dueAt }) => dueAt <= Date.now());
  let leftStopped = 0;
  for (const owed of overdue) {
    // An unreadable row is left out of this list, and its instance then counts as still stopped.
    const [row] = await readRows(table, [owed]);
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
  for (const alert of await listAlerts(service.table)) {
    if (!statuses.includes(alert.cause.topic)) continue;
    const open = (await listMembers(service.table, alert.id)).filter(({ left }) => !left);
    await autoApprove(service, alert, await readRows(service.table, open));
  }
}

/** Picks up whatever an event should have set going, and ends what has lapsed. Called after every sweep. */
export async function maintainApprovals(service: Service): Promise<{ instancesLeftStopped: number }> {
  const { config, log, table } = service;
  // Nothing below may keep the count of stopped instances from being reported.
  const instancesLeftStopped = await countLeftStopped(service);
  const attempt = <T>(what: string, work: Promise<T>): Promise<T | undefined> =>
    work.catch((error: unknown) => void log.error(`Could not ${what}`, { error: errorName(error) }));

  const approvals = await readApprovals(table);
  await attempt('save holds', saveHolds(service, approvals));
  const memory = openMemory(service);
  // A pause that cannot be read counts as one.
  const paused = await readPause(table).then(Boolean, () => true);
  for (const approval of approvals) {
    if (!hasEnded(approval))
      await attempt(`maintain approval ${approval.id}`, maintainApproval(service, memory, approval, paused));
  }
  const storeIsDue = await attempt(
    'end lapsed stores',
    endLapsedStores(service, await listPendingStores(table)),
  );
  if (config.mode === 'remediate' && (instancesLeftStopped > 0 || (storeIsDue && !paused))) {
    await attempt('start overdue work', startWork(service, `overdue-${randomUUID()}`, { kind: 'chores' }));
  }
  await attempt('apply the rules', applyRules(service));
  return { instancesLeftStopped };
}
