import { needsAttention } from '../approvals/progress.ts';
import { type Checkpoint, shortDigest } from '../model/delivery.ts';
import { type Approval, hasEnded, isRemedy } from '../model/remedy.ts';
import { waitsForPerson } from './approval-wording.ts';

// A milestone is a point in an approval's life that gets a new message, once. Its name is stored.

/** More than there are states, so that only the names of old failures are forgotten. */
const MILESTONES_KEPT = 20;

/** The milestone at which a person is needed now, if one is. Each further failure is a new one. */
export function callToActionOf(approval: Approval): string | undefined {
  if (needsAttention(approval)) {
    return `failed ${shortDigest([approval.stop?.why, approval.remarks.filter(({ failed }) => failed)])}`;
  }
  return waitsForPerson(approval) ? approval.state : undefined;
}

/** For a channel that cannot edit: a call to action, a rule's notice, or a remedy's end. */
export function milestoneOf(approval: Approval): string | undefined {
  // An Accept that goes through at once is announced by its alert's closing.
  const isNoticeOrEnd = isRemedy(approval.action) && (approval.state === 'scheduled' || hasEnded(approval));
  return callToActionOf(approval) ?? (isNoticeOrEnd ? approval.state : undefined);
}

export async function announceOnce(
  checkpoint: Checkpoint,
  milestone: string | undefined,
  announce: () => Promise<void>,
): Promise<void> {
  if (milestone === undefined || checkpoint.said?.includes(milestone)) return;
  await announce();
  checkpoint.said = [...(checkpoint.said ?? []), milestone].slice(-MILESTONES_KEPT);
}
