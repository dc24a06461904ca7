// Takes a plan's steps in Slack, as signed requests to the product's function URL.
import { buttonsOf, type Message, type Sandbox, SLACK, textOf } from '../../sandbox/index.ts';
import type { Rendering } from '../../sandbox/slack/workspace.ts';
import { APPROVERS, SECURITY_APPROVERS } from './config.ts';
import type { Step } from './plan.ts';
import type { History, Topic } from './truth.ts';
import type { Sky } from './weather.ts';

type PressStep = Extract<Step, { do: 'press' }>;

const TOPICS: Record<string, Topic> = {
  '🚨': 'critical',
  '🔴': 'modified',
  '❌': 'failed',
  '🟡': 'outdated',
  '🟠': 'not-run',
  '❔': 'unknown',
  '💥': 'boot',
  '💿': 'image',
};

/** What an alert's heading shows as open. */
export function topicOf({ blocks: [first] }: Rendering) {
  const heading = first?.type === 'header' ? first.text.text : '';
  return Object.entries(TOPICS).find(([icon]) => heading.startsWith(icon))?.[1];
}

const isAbout = ({ machines }: History, copy: Rendering) =>
  machines.some(({ id }) => textOf(copy).includes(id));

/** The button on the newest alert about this history. If a remedy is not offered, another button is taken. */
function findButton({ slack }: Sandbox, history: History, { button, by, about }: PressStep) {
  for (const message of slack.messages.toReversed()) {
    const edit = by === 'from-old-copy' && message.edits.length > 0 ? 0 : undefined;
    const copy = (edit === undefined ? message : message.edits[edit]) as Rendering;
    const topic = topicOf(copy);
    if (!topic || topic !== (about ?? topic) || !isAbout(history, copy)) continue;
    const offered = buttonsOf(copy).filter(({ action_id = '' }) => /^approve:[a-z-]+$/.test(action_id));
    const substitute = button === 'accept' || button === 'snooze' ? undefined : offered[0];
    const found = offered.find(({ action_id }) => action_id === `approve:${button}`) ?? substitute;
    if (found)
      return { message, edit, copy, topic, actionId: String(found.action_id), id: String(found.value) };
  }
  return undefined;
}

export async function press(sandbox: Sandbox, history: History, step: PressStep) {
  const found = findButton(sandbox, history, step);
  if (!found) return undefined;
  const { message, edit, copy, topic, actionId, id } = found;
  const click = (user: string, signingSecret?: string) =>
    sandbox.slack.click(message, actionId, user, { edit, signingSecret });

  const isForSecurity = topic === 'critical' && actionId === 'approve:accept';
  const [first = '', second = ''] = isForSecurity ? SECURITY_APPROVERS : APPROVERS;
  if (step.by === 'outsider') await click(isForSecurity ? SLACK.approver : SLACK.outsider);
  else if (step.by === 'forger') await click(first, 'a-guess');
  else {
    const users = {
      both: [first, second],
      twice: [first, first],
      approver: [first],
      'from-old-copy': [first],
    };
    const text = JSON.stringify(copy.blocks);
    for (const user of users[step.by])
      history.presses.push({ at: sandbox.now(), approvalId: id, user, topic, text });
    await Promise.all(users[step.by].map((user) => click(user)));
  }
  return `press ${actionId} ${id} (${step.by}) on "${topic}"`;
}

/** Presses Cancel or Stop for one of the history's approvals: a person's if there is one, else a rule's. */
export async function cancel({ slack, now }: Sandbox, { hits }: Sky, history: History) {
  const isPersons = (id?: string) => history.presses.some(({ approvalId }) => approvalId === id);
  const alerts = slack.messages.filter((message) => isAbout(history, message));
  const isInThread = ({ ts, threadTs }: Message) => alerts.some((alert) => alert.ts === (threadTs ?? ts));
  const buttons = slack.messages.flatMap((message) =>
    buttonsOf(message)
      .filter(
        ({ action_id, value }) =>
          action_id?.startsWith('cancel:') && (isPersons(value) || isInThread(message)),
      )
      .map(({ action_id, value }) => ({ message, actionId: String(action_id), approvalId: String(value) })),
  );
  const button = buttons.findLast(({ approvalId }) => isPersons(approvalId)) ?? buttons.at(-1);
  if (!button) return undefined;
  const { message, actionId, approvalId } = button;
  const hitsBefore = hits.size;
  await slack.click(message, actionId);
  history.cancels.push({ at: now(), approvalId, metFault: hits.size > hitsBefore });
  return `cancel ${approvalId}`;
}
