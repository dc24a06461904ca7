import type { InstanceRefresh } from '@aws-sdk/client-auto-scaling';
import { intersection } from 'es-toolkit';
import { describeGroup, replaceableMembers } from '../../aws/groups.ts';
import {
  cancelRefresh,
  launchedVersion,
  readRefresh,
  setGroupVersion,
  templateOf,
} from '../../aws/refreshes.ts';
import type { Job } from '../../model/job.ts';
import { scopeOf } from '../../model/scope.ts';
import { MINUTE } from '../../model/time.ts';
import { updateApproval } from '../../store/approvals.ts';
import type { Objection } from '../job.ts';
import {
  conclude,
  done,
  failed,
  type JobContext,
  move,
  refused,
  type Step,
  SUPERSEDED,
  timeInPhase,
} from '../job.ts';
import { recordFailure } from '../meaning.ts';
import { readMemberRows } from '../members.ts';
import type { GroupGoal } from '../targets.ts';

const FAILURES: Record<string, string> = {
  Failed: 'The refresh failed, and was not rolled back.',
  RollbackSuccessful: 'The refresh failed, and AWS rolled it back.',
  RollbackFailed: 'The refresh failed, and so did its rollback.',
};

/** How long Auto Scaling may take to list a new refresh. */
export const LISTING_DELAY = 2 * MINUTE;

export function goalOf({ target }: Job): GroupGoal {
  if (!target.group) throw new Error('A refresh needs a group');
  return target.group;
}

/** AWS replaces members by itself, so the gate is asked at every poll about those that are left. It cannot pause a refresh. */
async function whyCancel({ service, remedy, askGate }: JobContext, job: Job): Promise<Objection | undefined> {
  const { target, refresh } = job;
  const goal = goalOf(job);
  const group = await describeGroup(target, goal.name);
  const launches = group && (await launchedVersion(target, group));
  if (!group || (launches !== refresh?.launched && launches !== goal.version)) return SUPERSEDED;
  const members = intersection(replaceableMembers(group), refresh?.members ?? target.group?.members ?? []);
  const rows = await readMemberRows(service.table, target, members);
  return askGate({ remedy, target, stage: 'outlasting', members, rows });
}

async function report({ service }: JobContext, job: Job, refresh: InstanceRefresh): Promise<void> {
  const doing = refresh.Status?.startsWith('Rollback') ? 'Rolling back' : 'Refreshing';
  const detail = `${doing} ${goalOf(job).name}: ${refresh.PercentageComplete ?? 0}% replaced.`;
  await updateApproval(service.table, job.approvalId, (approval) =>
    approval.detail === detail ? undefined : { ...approval, detail },
  );
}

export const awaitRefresh: Step = async (context, job) => {
  const scope = scopeOf(job.target);
  const { name } = goalOf(job);
  const refresh = await readRefresh(scope, name, job.refresh?.id);
  if (!refresh)
    return timeInPhase(job) < LISTING_DELAY
      ? job
      : conclude(context, job, failed('The refresh is no longer listed.'));
  const { Status = '', StatusReason = '' } = refresh;
  if (Status === 'Successful') return move(context, job, 'unpinning');
  if (Status === 'Cancelled') {
    const cause = job.verdict ?? failed('Someone else did that.');
    return conclude(context, job, { ...cause, why: `The refresh was cancelled part-way. ${cause.why}` });
  }
  if (FAILURES[Status]) {
    const verdict = failed(`${FAILURES[Status]} ${StatusReason.slice(0, 300)}`.trim());
    const alongside = [await recordFailure(context.service, job.target, job.approvalId)];
    return move(context, job, 'closing', { verdict }, { alongside });
  }
  await report(context, job, refresh);
  if (Status === 'Cancelling' || Status === 'RollbackInProgress') return job;
  const objection = job.verdict ?? (await whyCancel(context, job));
  const verdict = objection && refused(objection);
  if (!verdict) return job;
  const cancelling = await move(context, job, 'refreshing', { verdict });
  await cancelRefresh(scope, name);
  return cancelling;
};

/** A refresh to a numbered version overwrites `$Latest`, and the group would never see a new version again. */
export const unpin: Step = async (context, job) => {
  const { name, version } = goalOf(job);
  const alias = job.refresh?.alias;
  const group = alias ? await describeGroup(job.target, name) : undefined;
  if (alias && group && templateOf(group)?.Version === version)
    await setGroupVersion(job.target, group, alias);
  return conclude(context, job, done(`The group was refreshed to template version ${version}.`));
};
