// The page's three lists: exceptions, changes and instances.
import { sortBy } from 'es-toolkit';
import { counted, firstFew } from '../../model/plural.ts';
import { type Change, changesOf } from '../changes.ts';
import { type FleetFinding, type FleetInstance, isFromDeployment, type Report } from '../fleet.ts';
import { describeBootOutcome, describeFinding, type Standing } from '../standing.ts';
import { minute } from '../text.ts';
import { type Column, list } from './list.ts';
import { type Content, html, type Markup, note, section, type Tone, toned } from './markup.ts';

const INSTANCES_NAMED = 10;

const when = (at: number | undefined): Content => at !== undefined && html`<time>${minute(at)}</time>`;

const NOT_RECORDED = toned('muted', 'not recorded');

/** A name, over the id that it stands for. */
const named = (name: string | undefined, id: string | undefined): Content =>
  name ? html`${name} <code>${id}</code>` : id && html`<code>${id}</code>`;

const identity: Column<{ instance: FleetInstance }>[] = [
  { heading: 'Instance', cell: ({ instance }) => named(instance.name, instance.instanceId) },
  { heading: 'Account', cell: ({ instance }) => named(instance.accountName, instance.account) },
  { heading: 'Team', cell: ({ instance }) => instance.team },
];

const EXCEPTION_COLUMNS: Column<FleetFinding & { instance: FleetInstance }>[] = [
  ...identity,
  {
    heading: 'Finding',
    cell: (finding) => toned(finding.critical ? 'bad' : undefined, describeFinding(finding)),
  },
  {
    heading: 'Decision',
    cell: ({ quiet, decision }) => [
      quiet,
      decision?.until !== undefined && html` until ${when(decision.until)}`,
    ],
  },
  { heading: 'By', cell: ({ decision }) => decision?.by ?? NOT_RECORDED },
  { heading: 'When', cell: ({ decision }) => when(decision?.at) || NOT_RECORDED },
  { heading: 'Reason', cell: ({ decision }) => decision?.reason ?? toned('muted', 'none given') },
];

export function exceptionsSection({ fleet }: Report, standings: Standing[]): Markup {
  const rows = standings.flatMap(({ instance, exceptions }) =>
    exceptions.map((each) => ({ ...each, instance })),
  );
  const newestFirst = sortBy(rows, [({ decision }) => -(decision?.at ?? 0)]);
  const whyNone = isFromDeployment(fleet)
    ? 'No finding is accepted or snoozed.'
    : 'A scan does not know what was accepted or snoozed, so it counts every finding as open.';
  return section(
    'exceptions',
    'Accepted and snoozed exceptions',
    rows.length > 0 ? list('exceptions', EXCEPTION_COLUMNS, newestFirst) : note(whyNone),
  );
}

export function changesSection(report: Report): Markup {
  const { fleet, history } = report;
  const names = new Map(fleet.instances.map(({ instanceId, name }) => [instanceId, name]));
  const describe = (id: string) => (names.get(id) ? `${names.get(id)} (${id})` : id);
  const affected = ({ instanceIds: ids }: Change): Content => {
    if (ids.length === 1) return named(names.get(ids[0] ?? ''), ids[0]);
    return html`${counted(ids.length, 'instance')} <small>${firstFew(ids.map(describe), INSTANCES_NAMED)}</small>`;
  };
  const columns: Column<Change>[] = [
    { heading: 'When', cell: ({ at }) => when(at) },
    { heading: 'Who', cell: ({ who }) => who ?? NOT_RECORDED },
    { heading: 'What', cell: ({ what }) => what },
    { heading: 'Instances', cell: affected, rank: ({ instanceIds }) => instanceIds.length },
  ];
  const changes = changesOf(report);
  return section(
    'changes',
    'Who changed what',
    note(
      history
        ? `Since ${minute(history.from)}.`
        : "With no history, only the edit behind each instance's status is known.",
      history?.onlyListed && ' Only of the instances that are listed below.',
      changes.length === 0 && ' No change is recorded.',
    ),
    changes.length > 0 && list('changes', columns, changes),
  );
}

const TONES: Partial<Record<string, Tone>> = {
  matches: 'good',
  drifted: 'warn',
  outdated: 'warn',
  failed: 'bad',
  unknown: 'muted',
};

function statusCell({ instance: { status, state }, userData, stale }: Standing): Content {
  const remark = stale ? 'last known' : state !== 'running' && state;
  return [
    toned(TONES[userData], userData === 'unchanged' ? userData : status),
    remark && html` <small>${remark}</small>`,
  ];
}

function findingsCell({ open, exceptions }: Standing): Content {
  const lines = [
    ...open.map((finding) => toned(finding.critical ? 'bad' : 'warn', describeFinding(finding))),
    ...exceptions.map((finding) => toned('muted', `${finding.status} (${finding.quiet})`)),
  ];
  return lines.map((line, index) => [index > 0 && ', ', line]);
}

/** Critical first, then by the number of open findings. */
const urgency = ({ instance, open }: Standing): number => -(open.length + (instance.critical ? 100 : 0));

const INSTANCE_COLUMNS: Column<Standing>[] = [
  ...identity,
  { heading: 'Region', cell: ({ instance }) => html`<span>${instance.region}</span>` },
  { heading: 'Status', cell: statusCell },
  {
    heading: 'Coverage',
    cell: ({ coverage, instance: { source } }) => [
      coverage === 'unknown' ? toned('muted', coverage) : coverage,
      source && source !== 'baseline' && html` <small>${source}</small>`,
    ],
  },
  { heading: 'First boot', cell: ({ boot, instance }) => toned(TONES[boot], describeBootOutcome(instance)) },
  { heading: 'Image', cell: ({ image }) => toned(TONES[image], image) },
  { heading: 'Findings', cell: findingsCell, rank: urgency },
  { heading: 'Open since', cell: ({ openSince }) => when(openSince) },
];

export function instancesSection(standings: Standing[]): Markup {
  return section(
    'instances',
    'Instances',
    standings.length > 0
      ? list('instances', INSTANCE_COLUMNS, sortBy(standings, [urgency]))
      : note('None was found.'),
  );
}
