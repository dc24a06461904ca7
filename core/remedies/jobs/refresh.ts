import { OTHER_TEAM } from '../../approvals/words.ts';
import { describeFailure, isDenied, wasThrottled } from '../../aws/failures.ts';
import { isRefreshing } from '../../aws/groups.ts';
import { readRefresh, startRefreshOnce } from '../../aws/refreshes.ts';
import { wasRefused } from '../../aws/refusals.ts';
import { checkInstances } from '../../findings/check.ts';
import { errorName } from '../../model/errors.ts';
import type { Job, Verdict } from '../../model/job.ts';
import type { Scope } from '../../model/scope.ts';
import { scopeOf } from '../../model/scope.ts';
import { MINUTE } from '../../model/time.ts';
import { readRows } from '../../store/rows.ts';
import { isRelevant, obstacleTo } from '../fit.ts';
import { subjectTrack } from '../needs.ts';
import { planRefresh, type RefreshPlan } from '../offers/refresh-plan.ts';
import { memberRefs, type RefreshGoal, teamName } from '../targets.ts';
import { conclude, failed, move, type Rollout, type Step, skipped, timeIn } from './move.ts';
import { lateStop, OUTRUN, ruleObjection } from './recheck.ts';

/** How long Auto Scaling may take to list a new refresh. */
export const LISTING_DELAY = 2 * MINUTE;
const ALREADY_REFRESHING = skipped('Another instance refresh is under way.');

export function goalOf({ target }: Job): RefreshGoal {
  if (!target.group) throw new Error('A refresh needs a group');
  return target.group;
}

/** Members come and go, so any listed member that still needs the refresh stands for the group. */
async function recheckGroup(rollout: Rollout, job: Job): Promise<Verdict | undefined> {
  const { service } = rollout;
  const { target } = job;
  const goal = goalOf(job);
  await checkInstances(service, target, target.group?.members ?? []);
  const rows = await readRows(service.table, memberRefs(target));
  const row = rows.find(
    (each) => !each.ended && each.instance.groupName === goal.name && isRelevant('refresh', each),
  );
  if (!row) return skipped('None of the listed members needs it any more.');
  const obstacle = obstacleTo('refresh', row) ?? (await rollout.content.flaw(target));
  if (obstacle) return skipped(obstacle);
  const { templateId, version } = subjectTrack(row).desired ?? {};
  if (templateId !== goal.templateId || version !== goal.version) return OUTRUN;
  if (!rollout.approval.teams.includes(teamName(service.config, row) ?? null)) {
    return skipped(OTHER_TEAM);
  }
  return ruleObjection(rollout, job, row);
}

async function request(scope: Scope, goal: RefreshGoal, plan: RefreshPlan): Promise<string | undefined> {
  try {
    return await startRefreshOnce(scope, plan.input);
  } catch (error) {
    // Naming a version takes the right to launch instances, which the role has only through refreshRoles.
    if (!isDenied(error) || plan.launches !== goal.version) throw error;
    const Preferences = { ...plan.input.Preferences, AutoRollback: false };
    return startRefreshOnce(scope, { AutoScalingGroupName: goal.name, Preferences });
  }
}

export const beginRefresh: Step = async (rollout, job) => {
  const scope = scopeOf(job.target);
  const goal = goalOf(job);
  const objection = await recheckGroup(rollout, job);
  if (objection) return conclude(rollout, job, objection);
  const plan = await planRefresh(rollout.service, scope, goal);
  if ('refusal' in plan) return conclude(rollout, job, skipped(plan.refusal));
  const previousId = (await readRefresh(scope, goal.name))?.InstanceRefreshId;
  const late = (await isRefreshing(scope, goal.name)) ? ALREADY_REFRESHING : await lateStop(rollout);
  if (late) return conclude(rollout, job, late);

  const refresh = { previousId, launched: plan.launches, alias: plan.alias };
  const requesting = await move(rollout, job, 'requesting', { refresh });
  let id: string | undefined;
  try {
    id = await request(scope, goal, plan);
  } catch (error) {
    if (wasThrottled(error)) return move(rollout, requesting, 'ready');
    if (!wasRefused(error)) return requesting;
    if (errorName(error).startsWith('InstanceRefreshInProgress'))
      return conclude(rollout, requesting, ALREADY_REFRESHING);
    const hint = isDenied(error) ? " Is the group's instance role listed in refreshRoles?" : '';
    return conclude(rollout, requesting, failed(`StartInstanceRefresh ${describeFailure(error)}.${hint}`));
  }
  return id ? move(rollout, requesting, 'refreshing', { refresh: { ...refresh, id } }) : requesting;
};

/** The request may or may not have arrived. A refresh newer than the one we last saw is ours. */
export const findRequested: Step = async (rollout, job) => {
  const id = (await readRefresh(job.target, goalOf(job).name))?.InstanceRefreshId;
  if (job.refresh && id && id !== job.refresh.previousId) {
    return move(rollout, job, 'refreshing', { refresh: { ...job.refresh, id } });
  }
  if (timeIn(job) < LISTING_DELAY) return job;
  return conclude(
    rollout,
    job,
    failed('Auto Scaling never confirmed the refresh, and lists none. Nothing was replaced.'),
  );
};
