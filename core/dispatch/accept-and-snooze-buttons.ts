import { SNOOZE_HOURS } from '../approvals/manifests.ts';
import { LABELS } from '../approvals/words.ts';
import type { Choice } from '../channels/alert-view.ts';
import { topicOf } from '../checks/index.ts';
import { assessedAs } from '../findings/verdicts.ts';
import type { Cause } from '../model/alert.ts';
import type { Action } from '../model/remedy.ts';
import type { Row } from '../model/row.ts';
import type { Reported } from './evidence.ts';

/** A choice with the rows that it would cover, before it has a manifest. */
export type Candidate = Pick<Choice, 'action' | 'label' | 'cost' | 'warnings' | 'recommended' | 'affects'> & {
  rows: Row[];
};

function describeAccept(cause: Cause, members: Reported[]): string {
  const topic = topicOf(cause, members[0]?.verdict.subject === 'script');
  return [
    cause.critical && 'This is a security decision: you vouch for content that can run as root at boot.',
    'Nothing on the instance changes.',
    topic.describeAccept?.(members.map(({ row }) => row.knowledge)) ?? 'No more alerts for this reason.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** Accept and, unless the finding is critical, Snooze. Each covers this alert's findings, and no others. */
export function acceptAndSnooze(cause: Cause, members: Reported[]): Candidate[] {
  if (members.length === 0) return [];
  const rows = members.map(({ row, verdict }) => assessedAs(row, verdict));
  const candidate = (action: Action, label: string, cost: string): Candidate => {
    return { action, label, cost, rows, warnings: [], recommended: false };
  };
  const accept = candidate('accept', LABELS.accept, describeAccept(cause, members));
  const snoozeCost = `Nothing on the instance changes. It alerts again in ${SNOOZE_HOURS} hours, or sooner if it is modified or a remedy fails.`;
  const snooze = candidate('snooze', `${LABELS.snooze} ${SNOOZE_HOURS} h`, snoozeCost);
  return cause.critical ? [accept] : [accept, snooze];
}
