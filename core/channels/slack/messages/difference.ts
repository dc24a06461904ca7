import type { KnownBlock } from '@slack/types';
import { counted } from '../../../model/plural.ts';
import type { Alert, Difference } from '../../alert-view.ts';
import { number } from '../../alert-wording.ts';
import { context, section } from '../blocks.ts';
import { clip, code, fence, fencedLine, prose, takeFitting } from '../text.ts';
import type { Room } from './room.ts';

const MAX_LINES = 30;
const MAX_LINE_LENGTH = 190;

/** Says whatever it leaves out: a reader must never take part of a change for all of it. */
function excerpt(diff: string, room: Room): { fenced: string; omission?: string } {
  const all = diff.trimEnd().split('\n');
  const whole = all.slice(0, MAX_LINES).map(fencedLine);
  const shown = takeFitting(
    whole.map((line) => clip(line, MAX_LINE_LENGTH)),
    room.fence,
  );
  const omissions = [
    shown.length < all.length && `${counted(all.length - shown.length, 'more line')} not shown`,
    shown.some((line, index) => line !== whole[index]) && 'long lines are cut',
  ].filter(Boolean);
  return { fenced: fence(shown), omission: omissions.length > 0 ? omissions.join(', and ') : undefined };
}

function legend({ cause, evidence }: Alert): string {
  if (cause.topic === 'modified') return '`-` is desired, `+` is what was written to the instance.';
  return `\`-\` is what ${evidence?.actual?.is === 'ran' ? 'last ran' : 'the instance holds'}, \`+\` is desired.`;
}

/** The legend names the two sides, so headings stay only where they name a part. */
function withHeadings(diff: string, { cause }: Alert): string {
  const body = diff.replace(/^--- live\n\+\+\+ desired\n/, '');
  if (cause.topic !== 'modified') return body;
  return body.replace(/^--- live(.*)\n\+\+\+ desired\1$/gm, '--- desired$1\n+++ written$1');
}

function changedKeys(keys: string[], room: Room): string | undefined {
  if (keys.length === 0) return undefined;
  const shown = keys.slice(0, room.items).map((key) => code(key, 50));
  const more = keys.length > shown.length ? ` and ${number(keys.length - shown.length)} more` : '';
  return `Changed keys: ${shown.join(', ')}${more}`;
}

export function differenceBlocks(alert: Alert, difference: Difference, room: Room): KnownBlock[] {
  const { content, added, removed, secretsOnly, timing } = difference;
  const example = alert.evidence?.varies ? alert.evidence.instance : undefined;
  const size = added + removed > 0 ? ` (+${number(added)} −${number(removed)} lines)` : '';
  const reasons = content?.reasons.slice(0, room.items) ?? [];
  const lines = content?.diff ? excerpt(withHeadings(content.diff, alert), room) : undefined;
  return [
    ...section(
      `*What differs*${size}`,
      example &&
        `The content differs from host to host. This is one example, ${code(example.name || example.instanceId)}.`,
      ...reasons.map((reason) => prose(reason, room.line)),
      secretsOnly && !reasons.some((reason) => /secret/i.test(reason)) && 'Only a secret changed.',
      changedKeys(content?.changedKeys ?? [], room),
    ),
    ...section(lines?.fenced),
    ...context(
      lines && `${legend(alert)} Secrets are masked.`,
      prose(timing, room.line),
      lines?.omission && `*This is not the whole change:* ${lines.omission}. See Details below.`,
      !content && 'This deployment keeps content out of Slack. See Details below.',
    ),
  ];
}
