import type { InstanceRefresh } from '@aws-sdk/client-auto-scaling';
import { describeGroup } from '../../aws/groups.ts';
import {
  cancelRefresh,
  launchedVersion,
  readRefresh,
  setGroupVersion,
  templateOf,
} from '../../aws/refreshes.ts';
import type { Job, Verdict } from '../../model/job.ts';
import { scopeOf } from '../../model/scope.ts';
import { readApproval, updateApproval } from '../../store/approvals.ts';
import { putFailure } from '../../store/ledger.ts';
import { readPause } from '../../store/pause.ts';
import { conclude, done, failed, move, type Rollout, type Step, skipped, timeIn } from './move.ts';
import { OUTRUN } from './recheck.ts';
import { goalOf, LISTING_DELAY } from './refresh.ts';

const FAILURES: Record<string, string> = {
  Failed: 'The refresh failed, and was not rolled back.',
  RollbackSuccessful: 'The refresh failed, and AWS rolled it back.',
  RollbackFailed: 'The refresh failed, and so did its rollback.',
};

async function whyCancel(rollout: Rollout, job: Job): Promise<Verdict | undefined> {
  const scope = scopeOf(job.target);
  const goal = goalOf(job);
  // AWS cannot pause a refresh.
  if (await readPause(rollout.service.table)) return skipped('Remedies were paused.');
  const group = await describeGroup(scope, goal.name);
  const launches = group && (await launchedVersion(scope, group));
  if (launches !== job.refresh?.launched && launches !== goal.version) return OUTRUN;
  // Expiry is about starting. A large group may well take longer.
  const stop = (await readApproval(rollout.service.table, job.approvalId))?.stop;
  return stop && stop.as !== 'expired' ? skipped(stop.why) : undefined;
}

async function report({ service }: Rollout, job: Job, refresh: InstanceRefresh): Promise<void> {
  const doing = refresh.Status?.startsWith('Rollback') ? 'Rolling back' : 'Refreshing';
  const detail = `${doing} ${goalOf(job).name}: ${refresh.PercentageComplete ?? 0}% replaced.`;
  await updateApproval(service.table, job.approvalId, (approval) =>
    approval.detail === detail ? undefined : { ...approval, detail },
  );
}

export const awaitRefresh: Step = async (rollout, job) => {
  const { desiredHash = '' } = job.target;
  const scope = scopeOf(job.target);
  const { name } = goalOf(job);
  const refresh = await readRefresh(scope, name, job.refresh?.id);
  if (!refresh)
    return timeIn(job) < LISTING_DELAY
      ? job
      : conclude(rollout, job, failed('The refresh is no longer listed.'));
  const { Status = '', StatusReason = '' } = refresh;
  if (Status === 'Successful') return move(rollout, job, 'unpinning');
  if (Status === 'Cancelled') {
    const cause = job.verdict ?? failed('Someone else did that.');
    return conclude(rollout, job, { ...cause, why: `The refresh was cancelled part-way. ${cause.why}` });
  }
  if (FAILURES[Status]) {
    const verdict = failed(`${FAILURES[Status]} ${StatusReason.slice(0, 300)}`.trim());
    const alongside = [putFailure(rollout.service.table, desiredHash, job.approvalId)];
    return move(rollout, job, 'closing', { verdict }, { alongside });
  }
  await report(rollout, job, refresh);
  if (Status === 'Cancelling' || Status === 'RollbackInProgress') return job;
  const verdict = job.verdict ?? (await whyCancel(rollout, job));
  if (!verdict) return job;
  const cancelling = await move(rollout, job, 'refreshing', { verdict });
  await cancelRefresh(scope, name);
  return cancelling;
};

/** A refresh to a numbered version overwrites `$Latest`, and the group would never see a new version again. */
export const unpin: Step = async (rollout, job) => {
  const { name, version } = goalOf(job);
  const alias = job.refresh?.alias;
  const group = alias ? await describeGroup(job.target, name) : undefined;
  if (alias && group && templateOf(group)?.Version === version)
    await setGroupVersion(job.target, group, alias);
  return conclude(rollout, job, done(`The group was refreshed to template version ${version}.`));
};
