import { hasLostItsRule } from '../../approvals/rules/match.ts';
import { NOT_WATCHED, OTHER_TEAM } from '../../approvals/words.ts';
import type { Config } from '../../model/config.ts';
import type { PendingStore } from '../../model/job.ts';
import type { Approval } from '../../model/remedy.ts';
import { wasCalledOff } from '../../model/remedy.ts';
import type { Row } from '../../model/row.ts';
import { obstacleTo } from '../fit.ts';
import { isLeasedToOther } from '../lease.ts';
import { contentChange, teamName } from '../targets.ts';

export interface StoreEnding {
  as: 'written' | 'dropped' | 'withdrawn' | 'failed';
  why: string;
}

function whyDropped(
  config: Config,
  { approvalId, target, validUntil }: PendingStore,
  row: Row | undefined,
): string | undefined {
  if (!row || row.ended) return NOT_WATCHED;
  if (validUntil <= Date.now()) return 'It was not stopped for long enough before the approval ran out.';
  if (config.mode === 'detect') return 'The deployment now only detects.';
  // Neither a failed read nor the middle of another remedy decides anything.
  if (row.assessment.status === 'unknown' || isLeasedToOther(row, approvalId)) return undefined;
  if (teamName(config, row) !== target.team) return OTHER_TEAM;
  return contentChange(target, row) ?? obstacleTo('store', row);
}

/** How a pending store ends without a write, if it is over. */
export function storeEnding(
  config: Config,
  pending: PendingStore,
  approval: Approval | undefined,
  row: Row | undefined,
): StoreEnding | undefined {
  if (row?.knowledge.stored?.hash === pending.target.desiredHash) {
    return { as: 'written', why: 'The desired user data is stored.' };
  }
  if (!approval || wasCalledOff(approval)) {
    return { as: 'withdrawn', why: `Not stored: the rollout was ${approval?.stop?.as ?? 'withdrawn'}.` };
  }
  const why = hasLostItsRule(config, approval)
    ? 'Its rule has been removed.'
    : whyDropped(config, pending, row);
  return why === undefined ? undefined : { as: 'dropped', why: `Not stored. ${why}` };
}
