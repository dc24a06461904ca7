import { SNOOZE_HOURS } from '../approvals/manifests.ts';
import { LABELS } from '../approvals/words.ts';
import type { Choice } from '../channels/alert-view.ts';
import type { Cause } from '../model/group.ts';
import { trackOf } from '../model/knowledge.ts';
import type { Action } from '../model/remedy.ts';
import type { Row } from '../model/row.ts';

/** A choice with the rows that it would cover, before it has a manifest. */
export type Candidate = Pick<Choice, 'action' | 'label' | 'cost' | 'warnings' | 'recommended'> & {
  rows: Row[];
};

function acceptCost({ topic, critical }: Cause, rows: Row[]): string {
  const tracks = rows.map(({ knowledge, assessment }) => trackOf(knowledge, assessment.subject));
  const movesBaseline = tracks.some(({ desired }) => desired?.kind === 'baseline');
  const lostSource = tracks.some(({ sourceLost }) => sourceLost);
  return [
    critical && 'This is a security decision: you vouch for content that can run as root at boot.',
    'Nothing on the instance changes.',
    movesBaseline && 'What it holds now becomes its baseline.',
    lostSource &&
      'It is watched against a baseline from now on. An edit made since it lost its source is still reported.',
    topic === 'unknown'
      ? 'No more alerts for this reason.'
      : 'No more alerts until the instance or its desired version changes.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** Accept and, unless the finding is critical, Snooze. */
export function quieteners(cause: Cause, rows: Row[]): Candidate[] {
  if (rows.length === 0) return [];
  const candidate = (action: Action, label: string, cost: string): Candidate => {
    return { action, label, cost, rows, warnings: [], recommended: false };
  };
  const accept = candidate('accept', LABELS.accept, acceptCost(cause, rows));
  const snoozeCost = `Nothing on the instance changes. It alerts again in ${SNOOZE_HOURS} hours, or sooner if it is modified or a remedy fails.`;
  const snooze = candidate('snooze', `${LABELS.snooze} ${SNOOZE_HOURS} h`, snoozeCost);
  return cause.critical ? [accept] : [accept, snooze];
}
