import { maxBy } from 'es-toolkit';
import { number } from '../../channels/format.ts';
import type { Report } from '../fleet.ts';
import type { Standing } from '../standing.ts';
import { minute } from '../text.ts';
import { type Point, type Trend, trendOf } from '../trend.ts';
import { type Content, html, type Markup, note, section } from './markup.ts';

const [WIDTH, HEIGHT] = [1000, 200];

const BEGINNINGS: Record<NonNullable<Trend['beginsAt']>, string> = {
  'first-sweep': "It begins at the deployment's first sweep.",
  'older-release': 'It begins at the last entry by an older release, which did not record counts.',
};

/** A round number at or above the peak, whose half is whole too. */
function axisTop(peak: number): number {
  const unit = 10 ** Math.max(0, String(peak).length - 1);
  const step = unit === 1 ? 2 : unit;
  return Math.max(2, Math.ceil(peak / step) * step);
}

/** A step line. Steps that share one unit of its width are drawn as their lowest, their highest and their last. */
function stepPath(points: Point[], top: number): string {
  const [start, end] = [points[0]?.at ?? 0, points.at(-1)?.at ?? 0];
  const heights = new Map<number, { low: number; high: number; last: number }>();
  for (const { at, open } of points) {
    const x = Math.round((WIDTH * (at - start)) / Math.max(1, end - start));
    const { low = open, high = open } = heights.get(x) ?? {};
    heights.set(x, { low: Math.min(low, open), high: Math.max(high, open), last: open });
  }
  const y = (open: number) => (HEIGHT * (1 - open / top)).toFixed(1);
  const steps = [...heights].map(([x, { low, high, last }]) => `H${x}V${y(low)}V${y(high)}V${y(last)}`);
  return `M0 ${y(points[0]?.open ?? 0)}${steps.join('')}H${WIDTH}`;
}

function chart({ points, beginsAt }: Trend): Content {
  const [first, last, peak] = [points[0], points.at(-1), maxBy(points, ({ open }) => open)];
  if (!first || !last || !peak) return undefined;
  const top = axisTop(peak.open);
  const line = stepPath(points, top);
  const words = `${number(first.open)} at the start, ${number(peak.open)} at the most (${minute(peak.at)}), ${number(last.open)} now.`;
  // The labels are outside the drawing, so that they keep their size on a phone.
  return html`<div class="chart" role="img" aria-label="Open findings: ${words}">
<div class="y">${[top, top / 2, 0].map((value) => html`<span>${number(value)}</span>`)}</div>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" preserveAspectRatio="none" aria-hidden="true">
<path class="grid" d="M0 0H${WIDTH}M0 ${HEIGHT / 2}H${WIDTH}M0 ${HEIGHT}H${WIDTH}"/>
<path class="area" d="${line}V${HEIGHT}H0Z"/><path class="line" d="${line}"/></svg>
<div class="x">${[first.at, (first.at + last.at) / 2, last.at].map((at) => html`<span>${minute(at)}</span>`)}</div></div>
${note(words, ' Accepted and snoozed findings are not open. ', beginsAt && BEGINNINGS[beginsAt])}`;
}

export function trendSection({ history, now }: Report, standings: Standing[]): Markup {
  const trend = history && trendOf(history, standings, now);
  const whyNone = history
    ? 'No sweep has completed yet, so there is nothing to draw.'
    : 'This report is of one moment, and has no history. A report made straight from a deployment draws it.';
  return section(
    'trend',
    'Open findings over time',
    trend ? chart(trend) : note(whyNone),
    trend && history?.onlyListed && note('Only the instances that are listed below are counted.'),
  );
}
