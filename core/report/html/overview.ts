// The top of the page: what is missing, the totals, and coverage.

import { countBy, sumBy } from 'es-toolkit';
import { number } from '../../channels/format.ts';
import { describeAccount } from '../../model/accounts.ts';
import { type Fleet, unreachableAccounts } from '../fleet.ts';
import { COVERAGE, type Coverage, type Standing } from '../standing.ts';
import { percent } from '../text.ts';
import { type Content, html, type Markup, section, type Tone, toned } from './markup.ts';

export function gapsSection(fleet: Fleet): Content {
  const unreachable = unreachableAccounts(fleet);
  // The warnings name those accounts too, and once is enough.
  const others = fleet.warnings.filter(
    (warning) =>
      !unreachable.some(({ id, problem = '' }) => warning.includes(id) && warning.includes(problem)),
  );
  // A scan's problems begin by naming the account, and a hub's do not.
  const gaps = [
    ...unreachable.map(({ problem = '', ...account }) =>
      problem.startsWith('Account ') ? problem : `${describeAccount(account)} could not be read: ${problem}`,
    ),
    ...others,
  ];
  const items = gaps.map((gap) => html`<li>${gap}</li>`);
  return gaps.length > 0 && section('gaps', 'What this report lacks', html`<ul>${items}</ul>`);
}

/** A terminated instance is listed while its failed boot is open, but is no longer part of the fleet. */
const existing = (standings: Standing[]): Standing[] =>
  standings.filter(({ instance }) => instance.state !== 'terminated');

export function totals(standings: Standing[]): Markup {
  const open = standings.flatMap((standing) => standing.open);
  const figure = (label: string, value: number, tone?: Tone) =>
    html`<div><dt>${label}</dt><dd>${toned(value > 0 ? tone : undefined, number(value))}</dd></div>`;
  return html`<dl class="totals">${[
    figure('Instances', existing(standings).length),
    figure('Open findings', open.length, 'warn'),
    figure('Of those, critical', open.filter(({ critical }) => critical).length, 'bad'),
    figure(
      'Accepted or snoozed',
      sumBy(standings, ({ exceptions }) => exceptions.length),
    ),
  ]}</dl>`;
}

const MEANINGS: Record<Coverage, string> = {
  code: 'Checked against what the code says it should be.',
  baseline: 'Watched for changes, but never checked against code.',
  unknown: 'Could not be read, or has nothing to be compared with.',
};

export function coverageSection(all: Standing[]): Markup {
  const standings = existing(all);
  const counts: Partial<Record<Coverage, number>> = countBy(standings, ({ coverage }) => coverage);
  const parts = (Object.keys(COVERAGE) as Coverage[]).map((kind) => ({ kind, count: counts[kind] ?? 0 }));
  const bars = parts.map(({ kind, count }, index) => {
    const x = sumBy(parts.slice(0, index), (part) => part.count);
    return html`<rect class="${kind}" x="${x}" width="${count}" height="1"/>`;
  });
  const legend = parts.map(
    ({ kind, count }) =>
      html`<div class="${kind}"><dt>${COVERAGE[kind]}</dt><dd><b>${number(count)}</b> (${percent(count, standings.length)})</dd><dd class="muted">${MEANINGS[kind]}</dd></div>`,
  );
  return section(
    'coverage',
    'Coverage',
    html`<svg class="bar" viewBox="0 0 ${standings.length || 1} 1" preserveAspectRatio="none" aria-hidden="true">${bars}</svg>`,
    html`<dl class="legend">${legend}</dl>`,
  );
}
