import { controlsFor, describeProgress, needsAttention } from '../../../approvals/progress.ts';
import { COSTS, LABELS } from '../../../approvals/words.ts';
import { type Approval, type Approver, hasEnded, isRemedy } from '../../../model/remedy.ts';
import {
  approvalCommands,
  approvalTitle,
  awaitsCommand,
  type Command,
  scope,
  waitsForPerson,
} from '../../approval-wording.ts';
import { actions, type ButtonSpec, context, type Message, section } from '../blocks.ts';
import { code, link, mention, mentionAll, prose, takeFitting, time } from '../text.ts';

interface ApprovalContext {
  accountId: string;
  homeRegion: string;
  hasButtons: boolean;
  /** The alert that it came from, where the thread alone does not show which. */
  alertUrl?: string | undefined;
}

const subject = (approval: Approval): string => `*${LABELS[approval.action]}* for ${scope(approval)}`;

function who({ kind, id, name }: Approver): string {
  if (kind === 'slack') return mention(id);
  return kind === 'rule' ? `the rule ${code(id)}` : `${code(name ?? id, 160)} on the command line`;
}

function icon(approval: Approval): string {
  if (needsAttention(approval)) return '❌';
  if (approval.state === 'done') return approval.counts.done > 0 ? '✅' : '⚪';
  if (hasEnded(approval)) return '⚪';
  return waitsForPerson(approval) ? '✋' : '⏳';
}

function progressLines(approval: Approval): string[] {
  const [summary = '', ...remarks] = describeProgress(approval).split('\n');
  return takeFitting([prose(summary, 900), ...remarks.map((remark) => `• ${prose(remark, 300)}`)], 2400);
}

/** One line for the alert's own message. */
export function progressLine(approval: Approval, limit: number): string {
  const [summary = ''] = describeProgress(approval).split('\n');
  return `${icon(approval)} ${subject(approval)}: ${prose(summary, limit)}`;
}

export function stopButton(approval: Approval): ButtonSpec {
  const hasBegun = approval.state !== 'needs-second' && approval.state !== 'scheduled' && !hasEnded(approval);
  const text = hasBegun
    ? 'No further instance is started on. Those under way finish, and nothing is undone.'
    : 'Whatever is still waiting is withdrawn. Nothing is undone.';
  const label = hasBegun ? 'Stop' : 'Cancel';
  const confirm = {
    title: `${label} "${LABELS[approval.action]}"?`,
    text,
    yes: hasBegun ? 'Stop it' : 'Cancel it',
  };
  return { verb: 'cancel', name: approval.id, label, value: approval.id, style: 'danger', confirm };
}

function controls(approval: Approval): ButtonSpec[] {
  const { id, action } = approval;
  const available = controlsFor(approval);
  const text = isRemedy(action) ? COSTS[action] : 'This closes a critical finding. Whatever it ran stays.';
  const goAhead = (verb: 'approve' | 'continue', label: string, title: string): ButtonSpec => {
    return { verb, name: id, label, value: id, style: 'primary', confirm: { title, text, yes: label } };
  };
  return [
    available.second && goAhead('approve', 'Approve too', `${LABELS[action]}: ${scope(approval)}?`),
    available.continue && goAhead('continue', 'Continue', `Continue to all ${scope(approval)}?`),
    available.cancel && stopButton(approval),
  ].filter((button) => button !== false);
}

const shown = ({ purpose, line }: Command): string => `${purpose}: ${code(line, 120)}`;

function footer(approval: Approval, { accountId, alertUrl }: ApprovalContext, stop?: Command): string {
  return [
    alertUrl && link(alertUrl, 'The alert'),
    `Account ${accountId}`,
    stop ? shown(stop) : `Approval ${code(approval.id)}`,
    time(approval.createdAt),
  ]
    .filter(Boolean)
    .join('  ·  ');
}

function decision(approval: Approval): string {
  const by = takeFitting(approval.approvers.map(who), 600).join(' and ');
  const continued = approval.continuedBy ? ` Continued by ${who(approval.continuedBy)}.` : '';
  return `${icon(approval)} ${subject(approval)}, approved by ${by}.${continued}`;
}

/** A decision and how far it has come. It is edited as that changes. */
export function renderApproval(approval: Approval, where: ApprovalContext, mentions: string[] = []): Message {
  const { goOn, stop } = approvalCommands(approval, where.homeRegion);
  const needsCommand = !where.hasButtons || awaitsCommand(approval);
  return {
    text: `${mentionAll(mentions)} ${approvalTitle(approval)}`.trim(),
    blocks: [
      ...section(mentionAll(mentions), decision(approval)),
      ...section(...progressLines(approval)),
      ...section(needsCommand && goOn && shown(goOn)),
      ...actions(where.hasButtons ? controls(approval) : []),
      ...context(footer(approval, where, where.hasButtons ? undefined : stop)),
    ],
  };
}

/** A new message for when a person is needed, since an edit would notify nobody. */
export function renderCall(approval: Approval, mentions: string[]): Message {
  const lead = `${mentionAll(mentions)} ${icon(approval)}`.trim();
  const need = needsAttention(approval) ? 'has failed, and needs a person' : 'is waiting for you';
  return {
    text: `${lead} ${LABELS[approval.action]} for ${scope(approval)} ${need}.`,
    blocks: [...section(`${lead} ${subject(approval)} ${need}.`), ...section(...progressLines(approval))],
  };
}
