import type { KnownBlock } from '@slack/types';
import { uniq } from 'es-toolkit';
import type { Member } from '../../../model/group.ts';
import { type Alert, type Choices, type Difference, openMembers } from '../../alert-view.ts';
import {
  commandLine,
  consequence,
  consoleUrl,
  endingOf,
  iconOf,
  isSelfEvident,
  number,
  tally,
  title,
} from '../../alert-wording.ts';
import { context, header, type Message, section } from '../blocks.ts';
import { code, link, mentionAll, prose, time } from '../text.ts';
import { choiceBlocks } from './choices.ts';
import { differenceBlocks } from './difference.ts';
import { factBlocks } from './facts.ts';
import { fitted, type Room } from './room.ts';

export interface AlertDetails {
  difference?: Difference;
  choices?: Choices;
  /** Parts that could not be prepared, such as `diff`. */
  unavailable?: string[];
  /** Who to notify. */
  mentions: string[];
}

function icon(alert: Alert): string {
  const ending = endingOf(alert);
  if (!ending) return iconOf(alert.cause);
  return ending === 'Resolved' ? '✅' : '⚪';
}

function instanceLines(members: Member[], shown: number): string[] {
  const showRegion = new Set(members.map(({ region }) => region)).size > 1;
  // Made here, because the first one loads locale data that most invocations do not need.
  const byName = new Intl.Collator('en', { numeric: true });
  const sorted = members.toSorted((a, b) => byName.compare(a.name ?? '', b.name ?? ''));
  const lines = sorted.slice(0, shown).map((member) => {
    const name = member.name && code(member.name, 60);
    const parts = ['•', name, link(consoleUrl(member), member.instanceId), showRegion && member.region];
    return parts.filter(Boolean).join(' ');
  });
  return members.length > shown ? [...lines, `…and ${number(members.length - shown)} more`] : lines;
}

function reasonOf({ cause, evidence, members }: Alert, limit: number): string | undefined {
  if (isSelfEvident(cause)) return undefined;
  if (!evidence?.reason) return cause.reason && prose(cause.reason, limit);
  const { instance, reason, reasonVaries } = evidence;
  if (reasonVaries)
    return `${code(instance.name || instance.instanceId)}, for example: ${prose(reason, limit)}`;
  return `${members.length > 1 ? 'Each of them: ' : ''}${prose(reason, limit)}`;
}

function explanation(alert: Alert, mentions: string[], room: Room): KnownBlock[] {
  const reason = reasonOf(alert, 2 * room.line);
  const { members, decisions } = alert;
  const open = openMembers(alert);
  const closed = members.length - open.length;
  const decided = decisions
    .slice(0, Math.min(room.items, 2))
    .map(({ by, until }) =>
      until ? `Snoozed by ${code(by)} until ${time(until)}.` : `Accepted by ${code(by)}.`,
    );
  if (open.length === 0) {
    const closedAt = members.reduce((latest, { left }) => Math.max(latest, left?.at ?? 0), 0);
    return section(
      mentionAll(mentions),
      `*Closed* ${time(closedAt)}: ${tally(members)}.`,
      ...decided,
      reason && `*When it was open:* ${reason}`,
    ).concat(section(...instanceLines(members, room.items)));
  }
  return [
    ...section(mentionAll(mentions), reason, consequence(alert.cause)),
    ...section(
      ...instanceLines(open, room.items),
      closed > 0 && `*${number(closed)} of ${number(members.length)} closed:* ${tally(members)}.`,
      ...decided,
    ),
  ];
}

function footer(alert: Alert): KnownBlock[] {
  const [first] = alert.members;
  const instanceId = alert.evidence?.instance.instanceId ?? first?.instanceId ?? '';
  const command = (...words: string[]) => code(commandLine(alert.homeRegion, ...words), 120);
  const isOpen = !endingOf(alert);
  const hints = [
    first && `Opened ${time(first.joinedAt)}`,
    isOpen ? `Details: ${command('show', instanceId)}` : `History: ${command('history', instanceId)}`,
    isOpen && alert.members.length > 1 && `All instances: ${command('status')}`,
  ];
  return context(hints.filter(Boolean).join('  ·  '));
}

function notification(alert: Alert, mentions: string[]): string {
  const open = openMembers(alert);
  const named = open.length > 0 ? open : alert.members;
  const names = uniq(named.map(({ name, instanceId }) => name || instanceId));
  const shown = names.slice(0, 3).map((name) => prose(name, 60));
  if (names.length > shown.length) shown.push('…');
  return `${mentionAll(mentions)} ${title(alert)} (${shown.join(', ')})`.trim();
}

/** A closed alert shrinks, but an edit's diff stays as the record of what was done. */
const showsDiff = (alert: Alert): boolean => !endingOf(alert) || alert.cause.topic === 'modified';

/** The one message for a cause: what happened, whether it matters and what to press. */
export function renderAlert(alert: Alert, details: AlertDetails): Message {
  const { difference, choices, mentions, unavailable = [] } = details;
  return fitted(notification(alert, mentions), (room) => [
    ...header(`${icon(alert)} ${title(alert)}`),
    ...explanation(alert, mentions, room),
    ...factBlocks(alert),
    ...(difference && showsDiff(alert) ? differenceBlocks(alert, difference, room) : []),
    ...(choices ? choiceBlocks(alert, choices, room) : []),
    ...context(
      unavailable.length > 0 && `The ${unavailable.join(' and the ')} could not be prepared just now.`,
    ),
    ...footer(alert),
  ]);
}

/** Edits notify nobody, so instances that join a serious alert are announced. */
export function renderNewcomers(alert: Alert, newcomers: Member[], mentions: string[]): Message {
  const lead = `${mentionAll(mentions)} ${iconOf(alert.cause)} It has spread. ${title(alert)}.`.trim();
  return { text: lead, blocks: section(lead, 'Newly affected:', ...instanceLines(newcomers, 5)) };
}

/** What is left of a message once its alert has been posted anew. */
export function renderMoved(url: string): Message {
  const text = 'More instances have joined this alert, so it has moved to the channel.';
  return { text, blocks: section(`${text} ${link(url, 'Open it')}`) };
}
