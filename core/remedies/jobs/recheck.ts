import { currentRule, isSetAside, ruleMatches } from '../../approvals/rules/match.ts';
import { NOT_WATCHED, SUPERSEDED } from '../../approvals/words.ts';
import type { Job, Verdict } from '../../model/job.ts';
import { type Remedy, ruleOf, type Target } from '../../model/remedy.ts';
import type { Row } from '../../model/row.ts';
import { readApproval } from '../../store/approvals.ts';
import { hasFailedBefore } from '../../store/ledger.ts';
import { generalObstacle, isRelevant, obstacleTo } from '../fit.ts';
import { changeSince, isSuperseded } from '../targets.ts';
import { type Rollout, skipped } from './move.ts';

export const GONE = skipped(NOT_WATCHED);
export const OUTRUN: Verdict = { ...skipped(SUPERSEDED), superseded: true };

/** Why the approval no longer covers the instance as it is now. */
export function noLongerCovered(
  { service, approval }: Rollout,
  target: Target,
  row: Row,
): Verdict | undefined {
  const obstacle = generalObstacle(row);
  if (obstacle) return skipped(obstacle);
  if (isSuperseded(target, row)) return OUTRUN;
  const change = changeSince(service.config, target, row, approval.id);
  return change ? skipped(change) : undefined;
}

/** What a person's approval would cover, but a rule's does not. */
export async function ruleObjection(
  { service, approval }: Rollout,
  job: Job,
  row: Row,
): Promise<Verdict | undefined> {
  if (ruleOf(approval) === undefined) return undefined;
  const rule = currentRule(service.config, approval);
  if (!rule || !ruleMatches(rule, row)) return skipped('The rule no longer matches it.');
  if (isSetAside(row)) return skipped('Someone has accepted or snoozed the finding.');
  if (await hasFailedBefore(service.table, job.target.desiredHash ?? '')) {
    return skipped('This version has failed before, so only a person may approve it.');
  }
  return undefined;
}

/** Everything that was true when the remedy was offered must still be true of a row that has just been read. */
export async function recheck(
  rollout: Rollout,
  job: Job,
  remedy: Remedy,
  row: Row,
): Promise<Verdict | undefined> {
  const uncovered = noLongerCovered(rollout, job.target, row);
  if (uncovered) return uncovered;
  if (row.assessment.subject !== job.target.subject)
    return skipped('Its finding is about something else now.');
  if (!isRelevant(remedy, row)) return skipped('It no longer needs this.');
  const obstacle = obstacleTo(remedy, row) ?? (await rollout.content.flaw(job.target));
  return obstacle ? skipped(obstacle) : ruleObjection(rollout, job, row);
}

/** Set if the rollout has been told to stop, even a moment ago, or has expired. */
export async function lateStop({ service, approval: { id } }: Rollout): Promise<Verdict | undefined> {
  const approval = await readApproval(service.table, id);
  if (approval?.stop) return skipped(`The rollout was ${approval.stop.as} first.`);
  return approval && approval.validUntil > Date.now() ? undefined : skipped('The approval has expired.');
}
