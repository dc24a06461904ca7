import type { KnownBlock } from '@slack/types';
import { WITHHELD } from '../../../checks/sensitive.ts';
import { counted, firstFew } from '../../../model/plural.ts';
import { type Alert, type Difference, showsEdit } from '../../alert-view.ts';
import { number } from '../../format.ts';
import { context, section } from '../blocks.ts';
import { clip, code, fence, fencedLine, prose, takeFitting } from '../text.ts';
import type { Size } from './size.ts';

const MAX_LINES = 30;
const MAX_LINE_LENGTH = 190;

/** Says whatever it leaves out: a reader must never take part of a change for all of it. */
function excerpt(diff: string, size: Size): { fenced: string; omission?: string } {
  const all = diff.trimEnd().split('\n');
  const whole = all.slice(0, MAX_LINES).map(fencedLine);
  const shown = takeFitting(
    whole.map((line) => clip(line, MAX_LINE_LENGTH)),
    size.fence,
  );
  const omissions = [
    shown.length < all.length && `${counted(all.length - shown.length, 'more line')} not shown`,
    shown.some((line, index) => line !== whole[index]) && 'long lines are cut',
  ].filter(Boolean);
  return { fenced: fence(shown), omission: omissions.length > 0 ? omissions.join(', and ') : undefined };
}

function legend(alert: Alert): string {
  const { evidence } = alert;
  if (evidence?.before) return '`-` is before the edit, `+` is after.';
  if (showsEdit(alert)) return '`-` is desired, `+` is what was written to the instance.';
  return `\`-\` is what ${evidence?.actual?.is === 'ran' ? 'last ran' : 'the instance holds'}, \`+\` is desired.`;
}

/** The legend names the two sides, so headings stay only where they name a part. */
function withHeadings(diff: string, alert: Alert): string {
  const { evidence } = alert;
  const body = diff.replace(/^--- live\n\+\+\+ desired\n/, '');
  let [minus, plus] = [evidence?.actual?.is === 'ran' ? 'ran' : 'live', 'desired'];
  if (showsEdit(alert)) [minus, plus] = evidence?.before ? ['before', 'after'] : ['desired', 'written'];
  return body.replace(/^--- live(.*)\n\+\+\+ desired/gm, `--- ${minus}$1\n+++ ${plus}`);
}

function changedKeys(keys: string[], size: Size): string | undefined {
  if (keys.length === 0) return undefined;
  const quoted = keys.map((key) => code(key, 50));
  return `Changed keys: ${firstFew(quoted, size.items)}`;
}

export function differenceBlocks(
  alert: Alert,
  difference: Difference | 'withheld',
  size: Size,
): KnownBlock[] {
  if (difference === 'withheld') return section('*What differs*', WITHHELD);
  const { content, added, removed, secretsOnly, timing } = difference;
  const example = alert.evidence?.varies ? alert.evidence.instance : undefined;
  const lineCounts = added + removed > 0 ? ` (+${number(added)} −${number(removed)} lines)` : '';
  const reasons = content?.reasons.slice(0, size.items) ?? [];
  const lines = content?.diff ? excerpt(withHeadings(content.diff, alert), size) : undefined;
  return [
    ...section(
      `*What differs*${lineCounts}`,
      example &&
        `The content differs from host to host. This is one example, ${code(example.name || example.instanceId)}.`,
      ...reasons.map((reason) => prose(reason, size.line)),
      secretsOnly && !reasons.some((reason) => /secret/i.test(reason)) && 'Only a secret changed.',
      changedKeys(content?.changedKeys ?? [], size),
    ),
    ...section(lines?.fenced),
    ...context(
      lines && `${legend(alert)} What looks like a secret is masked.`,
      prose(timing, size.line),
      lines?.omission && `*This is not the whole change:* ${lines.omission}. See Details below.`,
      !content && 'This deployment keeps content out of Slack. See Details below.',
    ),
  ];
}
