// Approves remedies for a run's own instances, through the same manifests and gate as `approve`.

import { approve, canCancel, needsTwo } from '../../core/approvals/approve.ts';
import { saveOwnManifest } from '../../core/approvals/manifests.ts';
import { describeProgress } from '../../core/approvals/progress.ts';
import { readAlarmState } from '../../core/aws/alarms.ts';
import { stopped } from '../../core/model/approval-state.ts';
import type { InstanceRef } from '../../core/model/instance.ts';
import { type Approval, hasEnded, type Remedy } from '../../core/model/remedy.ts';
import type { Row } from '../../core/model/row.ts';
import { alarmOf } from '../../core/remedies/alarm-of.ts';
import { teamName } from '../../core/remedies/targets.ts';
import { alarmsFor } from '../../core/rollout/alarms.ts';
import { readApproval, updateApproval } from '../../core/store/approvals.ts';
import { readManifest } from '../../core/store/manifests.ts';
import { readPause } from '../../core/store/pause.ts';
import { readRows } from '../../core/store/rows.ts';
import type { Service } from '../../core/store/service.ts';
import { draftPlan, skippedLines } from '../approve/plan.ts';
import { fail, notTried, type Outcome } from './assumption.ts';
import { mayRemedy, type Run } from './run.ts';
import { minutes } from './wait.ts';

export const DETECT_ONLY = 'The deployment has mode: detect.';

/** Why the deployment, as it is now, would not carry out a remedy on the caller's word alone. */
async function whyNoRemedy(service: Service, action: Remedy, rows: Row[]): Promise<Outcome | undefined> {
  const { config, table } = service;
  if (!mayRemedy({ service })) return notTried(DETECT_ONLY);
  if (await readPause(table)) return notTried('Remedies are paused.');
  const teams = rows.map((row) => teamName(config, row) ?? null);
  if (needsTwo(config, { action, critical: false, teams }))
    return notTried('It needs a second approver. --tag can put the instance in a team that needs none.');
  const states = await Promise.all(
    alarmsFor(service).map((alarm) => readAlarmState(alarmOf(service, alarm))),
  );
  const isHeld = states.some((state) => state !== 'OK');
  return isHeld ? notTried('One of rollout.alarms is not OK, so a remedy would halt.') : undefined;
}

/** Ends an approval in nobody's name: a person's Cancel would leave a hold for good. */
export async function withdraw({ table }: Service, id: string): Promise<void> {
  const stop = { as: 'cancelled', why: 'The selftest that approved it has no more need of it.' } as const;
  await updateApproval(table, id, (approval, now) =>
    canCancel(approval) ? stopped(approval, stop, now) : undefined,
  );
}

/** For an id from a record: it is withdrawn only if it covers nothing but the script or the group of this name. */
export async function withdrawIfOwn(service: Service, id: string, name: string): Promise<void> {
  const manifest = await readManifest(service, id);
  if (manifest?.targets.every(({ source, group }) => (group?.name ?? source) === name))
    await withdraw(service, id);
}

interface Trial {
  remedy: Remedy;
  targets: InstanceRef[];
  /** Gives the targets a new desired version. Resolves to their rows once those show it. */
  drift(): Promise<Row[]>;
  /** Follows the approval, and says how it went. */
  follow(approvalId: string): Promise<Outcome>;
}

async function approveAndFollow(run: Run, { remedy, drift, follow }: Trial): Promise<Outcome> {
  const { service } = run;
  const { plan, covered, shown } = await draftPlan(service, remedy, await drift());
  if (covered.length === 0) return fail(`${remedy} was not offered.`, skippedLines(plan).join(' '));
  const id = await saveOwnManifest(service, { action: remedy, rows: covered, shown });
  await run.save({ approvals: [...run.record.approvals, id] });
  const decision = await approve(service, id, { kind: 'iam', id: run.callerArn });
  if (decision.outcome === 'refused')
    return fail(`The approval was refused (${decision.code}).`, decision.reason);
  try {
    return await follow(id);
  } finally {
    await withdraw(service, id);
  }
}

/** A pause or an alarm may also begin during the remedy. That is the deployment at work, and disproves nothing. */
export async function tryRemedy(run: Run, trial: Trial): Promise<Outcome> {
  const { service } = run;
  const whyNot = async () => whyNoRemedy(service, trial.remedy, await readRows(service.table, trial.targets));
  const obstacle = await whyNot();
  if (obstacle) return obstacle;
  const outcome = await approveAndFollow(run, trial);
  return (outcome.status === 'fail' && (await whyNot())) || outcome;
}

/** The approval once `isReached`, or as it is when it has been held up or `limit` has passed. */
export async function awaitApproval(
  run: Run,
  id: string,
  limit: number,
  isReached: (approval: Approval) => boolean | Promise<boolean> = hasEnded,
): Promise<Approval> {
  let latest: Approval | undefined;
  await run.waitFor('the remedy', limit, async () => {
    latest = await readApproval(run.service.table, id);
    return latest && (latest.state === 'paused' || (await isReached(latest)));
  });
  if (!latest) throw new Error(`The approval ${id} is gone`);
  return latest;
}

export const isDone = ({ state, counts, total }: Approval): boolean =>
  state === 'done' && counts.done === total;

/** The failure of an approval that is not done. Its remarks can name the user's resources, but AWS's error codes do not. */
export function failureOf(approval: Approval, limit: number): Outcome {
  const { action, state, remarks, counts, whyNotStored } = approval;
  const detail = [describeProgress(approval), whyNotStored].join(' ').replaceAll('\n', ' ');
  const said = [...remarks.map(({ why }) => why), whyNotStored].join(' ');
  const code = /(?:denied|throttled|failed|nothing|command|report) \(([A-Z][A-Za-z.]+)\)/.exec(said)?.[1];
  const ending =
    counts.skipped > 0 ? 'skipped its target' : state === 'done' ? 'stored nothing' : `ended as ${state}`;
  const what = hasEnded(approval) ? ending : `was still ${state} after ${minutes(limit)}`;
  return fail(`${action} ${what}${code ? ` (${code})` : ''}.`, detail.trim());
}
