import type { ActionsBlock, Button, KnownBlock, MrkdwnElement, PlainTextElement } from '@slack/types';
import { plain } from './text.ts';

export interface Message {
  /** What a notification shows. */
  text: string;
  blocks: KnownBlock[];
}

/** What a click asks for. A button's value is a manifest's id for `approve`, and an approval's otherwise. */
export const VERBS = ['approve', 'cancel', 'continue'] as const;
export type ButtonVerb = (typeof VERBS)[number];

export interface ButtonSpec {
  verb: ButtonVerb;
  /** Tells apart the buttons of one message that have the same verb. */
  name: string;
  label: string;
  value: string;
  style?: 'primary' | 'danger';
  confirm: { title: string; text: string; yes: string };
}

// `verbatim` stops Slack from turning URLs, @names and #channels into links and mentions.
const mrkdwn = (text: string): MrkdwnElement => ({ type: 'mrkdwn', text, verbatim: true });

const plainText = (text: string, limit: number): PlainTextElement => ({
  type: 'plain_text',
  text: plain(text, limit),
  emoji: false,
});

type Line = string | false | undefined;

const present = (lines: Line[]): string[] => lines.filter((line): line is string => Boolean(line));

// Slack rejects an empty block, so each of these gives no block at all when it has nothing to show.

export const header = (text: string): KnownBlock[] => [{ type: 'header', text: plainText(text, 150) }];

export function section(...lines: Line[]): KnownBlock[] {
  const text = present(lines).join('\n');
  return text ? [{ type: 'section', text: mrkdwn(text) }] : [];
}

export function fields(...texts: Line[]): KnownBlock[] {
  const shown = present(texts);
  return shown.length > 0 ? [{ type: 'section', fields: shown.map(mrkdwn) }] : [];
}

export function context(...lines: Line[]): KnownBlock[] {
  const text = present(lines).join('\n');
  return text ? [{ type: 'context', elements: [mrkdwn(text)] }] : [];
}

function button({ verb, name, label, value, style, confirm }: ButtonSpec): Button {
  return {
    type: 'button',
    action_id: `${verb}:${name}`,
    text: plainText(label, 75),
    value,
    style,
    confirm: {
      title: plainText(confirm.title, 100),
      text: plainText(confirm.text, 300),
      confirm: plainText(confirm.yes, 30),
      deny: plainText('Go back', 30),
      style,
    },
  };
}

export function actions(buttons: ButtonSpec[]): ActionsBlock[] {
  return buttons.length > 0 ? [{ type: 'actions', elements: buttons.map(button) }] : [];
}
