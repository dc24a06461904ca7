import { type Alert, isUrgent, openMembers } from '../channels/alert-view.ts';
import type { Memo } from '../model/delivery.ts';
import type { Cause, Member } from '../model/group.ts';
import { MINUTE, SECOND } from '../model/time.ts';

// Who has been told what, and what is worth telling them next. Pure.

const QUIET_BEFORE_SENDING = 10 * SECOND;
const LONGEST_GATHERING = 2 * MINUTE;
const BETWEEN_FOLLOW_UPS = 15 * MINUTE;

const lastJoined = ({ members }: Alert): number => members.at(-1)?.joinedAt ?? 0;

/** Whether each further instance is news in itself. */
export const isSerious = (cause: Cause): boolean => isUrgent(cause) || cause.topic === 'modified';

/** Whether the first sweep's summary speaks for it. What is urgent never waits for that. */
export function isInherited({ cause, members }: Alert): boolean {
  return !isUrgent(cause) && members.every(({ inherited }) => inherited);
}

/** Members can be committed out of order, so a higher count shows a newcomer even when the times do not. */
export function newcomers({ members }: Alert, { told }: Memo): Member[] {
  if (!told) return members;
  return members.filter(({ joinedAt }, position) => joinedAt > told.through || position >= told.count);
}

/** Once an alert has been reported as closed, the next member of its group starts a new one. */
export function markTold(alert: Alert, memo: Memo, now: number): void {
  if (openMembers(alert).length > 0) {
    memo.told = { count: alert.members.length, through: lastJoined(alert), at: now };
    return;
  }
  memo.closedThrough = alert.members.reduce((latest, { left }) => Math.max(latest, left?.at ?? 0), 0);
  memo.told = undefined;
  memo.staleAt = undefined;
}

/**
 * For destinations that cannot edit: when the alert should be sent, or undefined if there is no news.
 * A fleet joins over several seconds, and waiting for it makes one message of many.
 */
export function timeToSend(alert: Alert, memo: Memo): number | undefined {
  if (openMembers(alert).length === 0) return 0;
  const [first] = newcomers(alert, memo);
  if (!first) return undefined;
  if (isSerious(alert.cause)) return 0;
  const gathered = Math.min(lastJoined(alert) + QUIET_BEFORE_SENDING, first.joinedAt + LONGEST_GATHERING);
  return Math.max(gathered, memo.told ? memo.told.at + BETWEEN_FOLLOW_UPS : 0);
}

/** The alert without those members that this destination has already reported as over. */
export function currentAlert({ alert }: { alert: Alert }, { closedThrough = 0 }: Memo): Alert | undefined {
  const members = alert.members.filter(({ left }) => !left || left.at > closedThrough);
  return members.length > 0 ? { ...alert, members } : undefined;
}
