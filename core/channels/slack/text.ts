import { epochSeconds } from '../../model/time.ts';
import { utcMinute } from '../format.ts';

// Everything that users wrote passes through this file on its way into mrkdwn. Limits count the escaped text.

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

// mrkdwn has no escape for its formatting characters, so they give way to ones that look the same.
const LOOKALIKES: Record<string, string> = { '`': 'ˋ', '*': '∗', '~': '∼', _: 'ˍ' };

const ZERO_WIDTH_SPACE = '\u200b';

/** Controls and direction overrides could hide or reorder what a person is approving. */
function visible(text: string): string {
  return text.toWellFormed().replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, '\ufffd');
}

const oneLine = (text: string): string =>
  visible(text.replace(/\s+/g, (gap) => (gap.includes('\n') ? ' ' : gap)));

const escapeEntities = (text: string): string => text.replace(/[&<>]/g, (sign) => ENTITIES[sign] ?? sign);

/** Cuts to at most `limit` UTF-16 units, never inside a character or an entity. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit - 1).replace(/&[a-z]{0,3}$|[\ud800-\udbff]$/, '')}…`;
}

/** Prose that may quote users' text. */
export function prose(text: string, limit = 500): string {
  const inert = oneLine(text)
    // An underscore inside a word formats nothing, and identifiers are full of them.
    .replace(/[`*~]|(?<![\p{L}\p{N}])_/gu, (sign) => LOOKALIKES[sign] ?? sign)
    .replace(/:(?=[\w+-]+:)/g, `:${ZERO_WIDTH_SPACE}`);
  return clip(escapeEntities(inert), limit);
}

/** A name or other value that a user chose, as inline code. */
export function code(text: string, limit = 80): string {
  const inert = oneLine(text).replaceAll('`', 'ˋ').trim();
  return `\`${clip(escapeEntities(inert), limit) || ' '}\``;
}

/** For `plain_text`, which Slack does not parse. Angle brackets go all the same, in case it is ever quoted. */
export function plain(text: string, limit: number): string {
  return clip(oneLine(text).replaceAll('<', '‹').replaceAll('>', '›'), limit);
}

/** A line as it appears inside a fence. Two backticks never touch, so that none can close it. */
export function fencedLine(line: string): string {
  return escapeEntities(visible(line)).replace(/`(?=`)/g, `\`${ZERO_WIDTH_SPACE}`);
}

/** The lines must have been through `fencedLine`. */
export const fence = (lines: string[]): string => ['```', ...lines, '```'].join('\n');

export function link(url: string, label: string): string {
  return `<${escapeEntities(url)}|${prose(label, 80)}>`;
}

/** Shown in each reader's own time zone. */
export function time(at: number): string {
  return `<!date^${epochSeconds(at)}^{date_short} {time}|${utcMinute(at)}>`;
}

/** `id` comes from the config or from Slack itself: a member, a user group, `here` or `channel`. */
export function mention(id: string): string {
  if (id === 'here' || id === 'channel') return `<!${id}>`;
  return id.startsWith('S') ? `<!subteam^${id}>` : `<@${id}>`;
}

/** As many whole items as fit in `limit` characters, counting one separator each. */
export function takeFitting(items: string[], limit: number): string[] {
  let length = 0;
  return items.filter((item) => {
    length += item.length + 1;
    return length <= limit;
  });
}

export const mentionAll = (ids: string[]): string => takeFitting(ids.map(mention), 400).join(' ');
