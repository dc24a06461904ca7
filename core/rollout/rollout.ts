import { clamp, once } from 'es-toolkit';
import { requireManifest } from '../approvals/manifests.ts';
import { alarmStop, gated, isResting, mayStart, wantsRunner } from '../approvals/schedule.ts';
import { ended, isBetweenWaves, stopped } from '../model/approval-state.ts';
import type { Job } from '../model/job.ts';
import { type Approval, hasEnded, type Manifest } from '../model/remedy.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { contentReader } from '../remedies/content.ts';
import { advanceJob } from '../remedies/jobs/advance.ts';
import type { Rollout } from '../remedies/jobs/move.ts';
import { readApproval, updateApproval } from '../store/approvals.ts';
import { listJobs } from '../store/jobs.ts';
import { readPause } from '../store/pause.ts';
import type { Service } from '../store/service.ts';
import { afterWave, nextWave } from './waves.ts';

type Edit = Parameters<typeof updateApproval>[2];

const isUnderWay = ({ phase }: Job): boolean => phase !== 'ready' && phase !== 'closed';

/** The approval as it is now, whether or not the edit applied. */
async function edited({ service: { table }, approval }: Rollout, edit: Edit): Promise<Approval> {
  return (
    (await updateApproval(table, approval.id, edit)) ?? (await readApproval(table, approval.id)) ?? approval
  );
}

async function passGate(rollout: Rollout, jobs: Job[] = []): Promise<Approval> {
  const { config, table } = rollout.service;
  const paused = (await readPause(table)) !== undefined;
  let unsaved: Approval | undefined;
  const saved = await edited(rollout, (approval, now) => {
    const next = gated(config, approval, paused, now);
    unsaved = next && isResting(next) && jobs.some(isUnderWay) ? next : undefined;
    return unsaved ? undefined : next;
  });
  return unsaved ?? saved;
}

async function isHealthy(rollout: Rollout): Promise<boolean> {
  const stop = await alarmStop(rollout.service);
  if (!stop) return true;
  await edited(rollout, (approval, now) => (hasEnded(approval) ? undefined : stopped(approval, stop, now)));
  return false;
}

/** A job is first saved when it leaves `ready`. */
async function jobsOf(service: Service, { id, wave }: Approval, manifest: Manifest): Promise<Job[]> {
  const saved = await listJobs(service.table, id, wave);
  return manifest.targets.slice(wave.from, wave.to).map((target, offset) => {
    const index = wave.from + offset;
    const unsaved: Job = { approvalId: id, index, version: 0, target, phase: 'ready', since: Date.now() };
    return saved.find((job) => job.index === index) ?? unsaved;
  });
}

/** Jobs under way go first, so that a failure among them is known before another instance is started on. */
async function advanceWave(rollout: Rollout): Promise<Job[]> {
  const jobs = await jobsOf(rollout.service, rollout.approval, rollout.manifest);
  for (const [place, job] of jobs.entries()) {
    if (isUnderWay(job)) jobs[place] = await advanceJob(rollout, job);
  }
  const healthy = once(() => isHealthy(rollout));
  for (const [place, job] of jobs.entries()) {
    if (job.phase !== 'ready') continue;
    if (!mayStart(await passGate(rollout, jobs)) || !(await healthy())) break;
    jobs[place] = await advanceJob(rollout, job);
  }
  return jobs;
}

/** Quick at first, since most scripts take seconds. */
function pollDelay(jobs: Job[]): number {
  const youngest = Math.min(...jobs.map(({ since }) => Date.now() - since));
  return clamp(youngest / 3, 2 * SECOND, 30 * SECOND);
}

function idleDelay({ state, notBefore }: Approval): number {
  // Continue and Cancel are noticed within this time.
  const longest = state === 'scheduled' ? 5 * MINUTE : 15 * SECOND;
  return notBefore === undefined ? longest : clamp(notBefore - Date.now(), 0, longest);
}

async function workOnWave(rollout: Rollout): Promise<number | undefined> {
  const { config } = rollout.service;
  const jobs = await advanceWave(rollout);
  if (jobs.some(isUnderWay)) return pollDelay(jobs.filter(isUnderWay));

  const changedAny = jobs.some(({ verdict }) => verdict?.result === 'done');
  const approval = await edited(rollout, (current, now) => {
    if (hasEnded(current) || current.wave.from !== rollout.approval.wave.from) return undefined;
    if (isBetweenWaves(current)) return afterWave(config.rollout, current, changedAny, now);
    return current.stop ? ended(current, now) : undefined;
  });
  if (!wantsRunner(config, approval, Date.now())) return undefined;
  return isBetweenWaves(approval) ? 0 : idleDelay(approval);
}

async function openWave(rollout: Rollout, limit: number): Promise<number | undefined> {
  const { config } = rollout.service;
  const current = await passGate(rollout);
  if (!wantsRunner(config, current, Date.now())) return undefined;
  if (!mayStart(current)) {
    return current.state === 'scheduled' || (await isHealthy(rollout)) ? idleDelay(current) : undefined;
  }
  const wave = nextWave(config.rollout, current);
  if (wave.to > limit) return undefined;
  const approval = await edited(rollout, (latest) =>
    latest.version === current.version ? { ...latest, wave } : undefined,
  );
  return approval.wave.to > approval.wave.from ? workOnWave({ ...rollout, approval }) : 0;
}

/**
 * Does all that can be done for an approval now, for targets before `limit`. All progress is in the table, so
 * this may be cut off anywhere and called again. Returns how long to wait, or nothing when the caller is to rest.
 */
export async function advanceRollout(
  service: Service,
  approvalId: string,
  limit: number,
): Promise<number | undefined> {
  const approval = await readApproval(service.table, approvalId);
  if (!approval || hasEnded(approval)) return undefined;
  const manifest = await requireManifest(service, approvalId);
  const rollout = { service, approval, manifest, content: contentReader(service) };
  return approval.wave.to > approval.wave.from ? workOnWave(rollout) : openWave(rollout, limit);
}
