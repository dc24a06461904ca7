import { topicOf } from '../checks/index.ts';
import type { Cause, Member } from '../model/alert.ts';
import type { Checkpoint } from '../model/delivery.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { type Alert, isNote, isUrgent, openMembers } from './alert-view.ts';

// What a destination has been sent of an alert, and when there is enough news to send it more.

const QUIET_BEFORE_SENDING = 10 * SECOND;
const LONGEST_GATHERING = 2 * MINUTE;
const BETWEEN_FOLLOW_UPS = 15 * MINUTE;

export const lastJoinedAt = ({ members }: Alert): number => members.at(-1)?.joinedAt ?? 0;

/** True if each instance that joins the alert is announced at once. */
export const announcesEachMember = (cause: Cause): boolean =>
  !topicOf(cause).outlivesInstance && (isUrgent(cause) || topicOf(cause).alerts === 'at-once');

/** True if the first sweep of their Region found all of the alert's instances. Urgent alerts are always posted on their own. */
export function belongsInFirstSummary({ cause, members }: Alert): boolean {
  return !isUrgent(cause) && members.every(({ inherited }) => inherited);
}

/** False for a member that left before this destination reported the alert as closed. */
const isCurrent = ({ left }: Member, { closedThrough = 0 }: Checkpoint): boolean =>
  !left || left.at > closedThrough;

/** The alert as one destination sees it. Undefined if it has reported the alert as closed, and nobody has joined since. */
export function currentAlert(alert: Alert, checkpoint: Checkpoint): Alert | undefined {
  const members = alert.members.filter((member) => isCurrent(member, checkpoint));
  return members.length > 0 ? { ...alert, members, pruned: checkpoint.pruned } : undefined;
}

/** Members can be committed out of order, so a higher count shows a newcomer even when the times do not. */
export function newcomers({ members }: Alert, { told }: Checkpoint): Member[] {
  if (!told) return members;
  return members.filter(({ joinedAt }, position) => joinedAt > told.through || position >= told.count);
}

export type AlertChange = 'Opened' | 'Updated' | 'Closed';

export function changeOf(alert: Alert, { told }: Checkpoint): AlertChange {
  if (openMembers(alert).length === 0) return 'Closed';
  return told ? 'Updated' : 'Opened';
}

/** Records that the alert has been sent. Once it has been sent as closed, the next member to join opens it afresh. */
export function markAnnounced(alert: Alert, checkpoint: Checkpoint, now: number): void {
  if (openMembers(alert).length > 0) {
    checkpoint.told = { count: alert.members.length, through: lastJoinedAt(alert), at: now };
    return;
  }
  checkpoint.closedThrough = alert.members.reduce((latest, { left }) => Math.max(latest, left?.at ?? 0), 0);
  checkpoint.told = undefined;
  checkpoint.staleAt = undefined;
  checkpoint.pruned = undefined;
}

/** The checkpoint once these closed members have been deleted: it goes on counting them. */
export function withPruned(checkpoint: Checkpoint, deleted: Member[]): Checkpoint {
  const members = deleted.filter((member) => isCurrent(member, checkpoint));
  if (members.length === 0) return checkpoint;
  const { told, pruned } = checkpoint;
  const outcomes = { ...pruned?.outcomes };
  for (const { left } of members) if (left) outcomes[left.outcome] = (outcomes[left.outcome] ?? 0) + 1;
  const firstJoinedAt = Math.min(
    pruned?.firstJoinedAt ?? Infinity,
    ...members.map(({ joinedAt }) => joinedAt),
  );
  const announced = told ? members.filter(({ joinedAt }) => joinedAt <= told.through).length : 0;
  return {
    ...checkpoint,
    pruned: { outcomes, firstJoinedAt },
    told: told && { ...told, count: told.count - announced },
  };
}

/**
 * For a channel that cannot edit: when the alert should be sent, or undefined if there is no news.
 * A fleet joins over several seconds, and waiting for it makes one message of many.
 */
export function timeToSend(alert: Alert, checkpoint: Checkpoint): number | undefined {
  if (openMembers(alert).length === 0) return 0;
  const [first] = newcomers(alert, checkpoint);
  if (!first) return undefined;
  if (announcesEachMember(alert.cause)) return 0;
  const gathered = Math.min(lastJoinedAt(alert) + QUIET_BEFORE_SENDING, first.joinedAt + LONGEST_GATHERING);
  return Math.max(gathered, checkpoint.told ? checkpoint.told.at + BETWEEN_FOLLOW_UPS : 0);
}

/** For a channel that cannot edit: calls `send` if there is news. Returns a time if that has to wait. */
export async function sendIfNews(
  alert: Alert,
  checkpoint: Checkpoint,
  send: () => Promise<void>,
): Promise<number | undefined> {
  const at = timeToSend(alert, checkpoint);
  if (at === undefined) return undefined;
  const isInSummary = belongsInFirstSummary(alert) && openMembers(alert).length > 0;
  if (!isInSummary && !isNote(alert.cause)) {
    if (at > Date.now()) return at;
    await send();
  }
  // The summary does not count as the alert's first message, so it does not delay the next.
  markAnnounced(alert, checkpoint, isInSummary ? 0 : Date.now());
  // A message that cannot be edited is never rendered again.
  checkpoint.staleAt = undefined;
  return undefined;
}
