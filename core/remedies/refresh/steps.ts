import { describeFailure, isDenied, wasThrottled } from '../../aws/failures.ts';
import { isRefreshing } from '../../aws/groups.ts';
import { cancelRefresh, readRefresh, startRefreshOnce } from '../../aws/refreshes.ts';
import { wasRefused } from '../../aws/refusals.ts';
import { errorName } from '../../model/errors.ts';
import type { Scope } from '../../model/scope.ts';
import { scopeOf } from '../../model/scope.ts';
import { freshMembers } from '../fresh-reads.ts';
import type { Phase, RemedySteps } from '../interface.ts';
import { conclude, failed, move, refused, type Step, skipped, timeInPhase } from '../job.ts';
import { type GroupGoal, goalOf } from '../targets.ts';
import { planRefresh, type RefreshPlan } from './plan.ts';
import { remedy as definition } from './remedy.ts';
import { awaitRefresh, confirmBoot, LISTING_DELAY, unpin } from './watch.ts';

const LOST_SIGHT = 'We lost sight of the refresh.';
const ALREADY_REFRESHING = skipped('Another instance refresh is under way.');

async function request(scope: Scope, goal: GroupGoal, plan: RefreshPlan): Promise<string | undefined> {
  try {
    return await startRefreshOnce(scope, plan.input);
  } catch (error) {
    // refreshRoles may lack this group's role. A group that launches the version anyway can do without its name.
    if (!isDenied(error) || !plan.input.DesiredConfiguration || plan.launches !== goal.version) throw error;
    const Preferences = { ...plan.input.Preferences, AutoRollback: false };
    return startRefreshOnce(scope, { AutoScalingGroupName: goal.name, Preferences });
  }
}

const begin: RemedySteps['begin'] = async (context, job, row) => {
  const { service, remedy, askGate } = context;
  const { target } = job;
  const scope = scopeOf(target);
  const goal = goalOf(job);
  const plan = await planRefresh(service, row.instance, { ...goal, image: target.image });
  if ('refusal' in plan) return conclude(context, job, skipped(plan.refusal));
  const previousId = (await readRefresh(scope, goal.name))?.InstanceRefreshId;
  if (await isRefreshing(scope, goal.name)) return conclude(context, job, ALREADY_REFRESHING);
  const { members, rows } = await freshMembers(service, target);
  const objection = await askGate({ remedy, target, stage: 'continuing', members, rows });
  if (objection)
    return objection.wait ? move(context, job, 'ready') : conclude(context, job, refused(objection));

  const refresh = { previousId, launched: plan.launches, alias: plan.alias, members, ...plan.watch };
  const requesting = await move(context, job, 'requesting', { refresh });
  let id: string | undefined;
  try {
    id = await request(scope, goal, plan);
  } catch (error) {
    if (wasThrottled(error)) return move(context, requesting, 'ready');
    if (!wasRefused(error)) return requesting;
    if (errorName(error).startsWith('InstanceRefreshInProgress'))
      return conclude(context, requesting, ALREADY_REFRESHING);
    const hint = isDenied(error) ? " Is the group's instance role listed in refreshRoles?" : '';
    return conclude(context, requesting, failed(`StartInstanceRefresh ${describeFailure(error)}.${hint}`));
  }
  return id ? move(context, requesting, 'refreshing', { refresh: { ...refresh, id } }) : requesting;
};

/** The request may or may not have arrived. A refresh newer than the one we last saw is ours. */
const findRequested: Step = async (context, job) => {
  const id = (await readRefresh(job.target, goalOf(job).name))?.InstanceRefreshId;
  if (job.refresh && id && id !== job.refresh.previousId) {
    return move(context, job, 'refreshing', { refresh: { ...job.refresh, id } });
  }
  if (timeInPhase(job) < LISTING_DELAY) return job;
  return conclude(
    context,
    job,
    failed('Auto Scaling never confirmed the refresh, and lists none. Nothing was replaced.'),
  );
};

/** A refresh that nobody watches would replace members that the gate has not been asked about. */
const loseSight: Phase['giveUp'] = async (context, job, why) => {
  const left = await cancelRefresh(job.target, goalOf(job).name).then(
    () => 'We asked AWS to cancel it. Check which version the group is set to.',
    () => definition.leftUndone?.(job),
  );
  return conclude(context, job, failed(`${LOST_SIGHT} ${left} ${why}`));
};

export const steps: RemedySteps = {
  begin,
  phases: {
    // A refresh that is running then may be someone else's, so it is not cancelled.
    requesting: {
      step: findRequested,
      giveUp: (context, job, why) =>
        conclude(context, job, failed(`${LOST_SIGHT} ${definition.leftUndone?.(job)} ${why}`)),
    },
    refreshing: { step: awaitRefresh, giveUp: loseSight },
    confirming: { step: confirmBoot },
    unpinning: {
      step: unpin,
      giveUp: (context, job, why) =>
        conclude(
          context,
          job,
          failed(`Set the refreshed group back to ${job.refresh?.alias} by hand. ${why}`),
        ),
    },
  },
};
