import { stopped } from '../model/approval-state.ts';
import type { Config } from '../model/config.ts';
import { type Approval, awaitsNotice, hasEnded, type Stop } from '../model/remedy.ts';
import { HOUR, MINUTE } from '../model/time.ts';
import { currentRule, hasLostItsRule } from './rules/match.ts';
import { nextOpening } from './rules/window.ts';

/** Why an approval has lapsed, if it has. */
function lapse(config: Config, approval: Approval, now: number): Stop | undefined {
  if (approval.validUntil <= now)
    return { as: 'expired', why: 'The approval expired before it was carried out in full.' };
  if (hasLostItsRule(config, approval)) {
    return { as: 'cancelled', why: 'Its rule has been removed from the config.' };
  }
  return undefined;
}

/** The approval in the state that the clock, the config and the pause switch call for. Undefined for no change. */
export function rescheduled(
  config: Config,
  approval: Approval,
  paused: boolean,
  now: number,
): Approval | undefined {
  const { state, stop, notBefore = 0 } = approval;
  if (stop || hasEnded(approval)) return undefined;
  const lapsed = lapse(config, approval, now);
  if (lapsed) return stopped(approval, lapsed, now);
  if (state === 'needs-second' || state === 'needs-continue' || awaitsNotice(approval) || notBefore > now)
    return undefined;
  if (paused) return state === 'paused' ? undefined : { ...approval, state: 'paused', notBefore: undefined };
  const opening = nextOpening(currentRule(config, approval)?.window, now);
  if (opening > now) {
    const validUntil = opening + config.expiry.approvalHours * HOUR;
    return { ...approval, state: 'scheduled', notBefore: opening, validUntil };
  }
  return state === 'running' && !notBefore
    ? undefined
    : { ...approval, state: 'running', notBefore: undefined };
}

/** A state in which no execution is kept. It is not entered while a job is under way, which needs one. */
export function isResting({ state }: Approval): boolean {
  return state === 'paused' || state === 'scheduled';
}

export function mayStart({ state, stop, notBefore }: Approval): boolean {
  return state === 'running' && !stop && notBefore === undefined;
}

/** Whether an execution has anything to do before the next sweep. Waiting on a person takes none. */
export function needsExecution({ sweepMinutes }: Config, approval: Approval, now: number): boolean {
  if (hasEnded(approval)) return false;
  if (approval.stop) return true;
  if (approval.state === 'scheduled')
    return (approval.notBefore ?? Infinity) - now <= 2 * sweepMinutes * MINUTE;
  return approval.state === 'running' || approval.state === 'baking';
}
