import { sortBy, uniq } from 'es-toolkit';
import { CHECKS, topicOf } from '../../core/checks/index.ts';
import { type FilterNames, fitsFilter, hasName, NAMED_FILTERS, namesOf } from '../../core/findings/filter.ts';
import { reportedVerdicts } from '../../core/findings/verdicts.ts';
import { ALL, serves } from '../../core/model/accounts.ts';
import { UserError } from '../../core/model/errors.ts';
import { INSTANCE_ID } from '../../core/model/instance.ts';
import { subjectSchema, trackOf } from '../../core/model/knowledge.ts';
import { counted, firstFew } from '../../core/model/plural.ts';
import type { Row } from '../../core/model/row.ts';
import { STATUSES, statusSchema } from '../../core/model/status.ts';
import type { FindingFilter } from '../../core/store/fleet-snoozes.ts';
import { listRows, readRows } from '../../core/store/rows.ts';
import type { Service } from '../../core/store/service.ts';
import { regionsOf } from '../../core/store/service.ts';
import { NAMES_SHOWN, parseAccountFilter } from './accounts.ts';
import { parseRegion } from './connect.ts';

/** The filter flags, as typed. Each that is given must fit. */
export interface Filters {
  /** Comma-separated. */
  status?: string;
  source?: string;
  release?: string;
  team?: string;
  /** An Auto Scaling group. */
  group?: string;
  /** Comma-separated IDs or names. */
  account?: string;
  /** The instances' Region, as opposed to the deployment's. */
  in?: string;
  all?: boolean;
}

export function splitList(list: string): string[] {
  return list.split(/[\s,]+/).filter((entry) => entry !== '');
}

export function parseInstanceIds(typed: string[]): string[] {
  const ids = [...new Set(typed.flatMap((list) => splitList(list.toLowerCase())))];
  const bad = ids.find((id) => !INSTANCE_ID.test(id));
  if (bad) throw new UserError(`"${bad}" is not an instance id. They look like i-0123456789abcdef0.`);
  return ids;
}

export function parseStatuses(list: string): string[] {
  const topics = CHECKS.flatMap((check) => Object.keys(check.topics));
  const statuses = uniq([...STATUSES, ...topics.filter((topic) => topicOf({ topic }).alerts !== 'never')]);
  const entries = splitList(list.toLowerCase());
  // An empty shell variable is a mistake too.
  return (entries.length > 0 ? entries : [list]).map((typed) => {
    const status = statuses.find((known) => known === typed);
    if (!status) throw new UserError(`"${typed}" is not a status. Use ${statuses.join(', ')}.`);
    return status;
  });
}

/** The source that a row's status is about, even if it cannot be read. */
export function sourceOf({
  knowledge,
  assessment,
}: Pick<Row, 'knowledge' | 'assessment'>): string | undefined {
  const { problem, desired } = trackOf(knowledge, assessment.subject);
  return problem?.source ?? desired?.source;
}

async function namedRows({ table, scopes }: Service, ids: string[]): Promise<Row[]> {
  const rows = await readRows(
    table,
    scopes.flatMap((scope) => ids.map((instanceId) => ({ ...scope, instanceId }))),
  );
  const missing = ids.filter((id) => !rows.some(({ instance }) => instance.instanceId === id));
  if (missing.length === 0) return rows;
  throw new UserError(
    `The deployment knows nothing of ${missing.join(', ')}. Check the id, and regions, include and exclude in the config. A new instance shows after the next sweep at the latest.`,
  );
}

/** A misspelt name selects nothing, which must not pass for a fleet with nothing to act on. */
function requireKnownNames(candidates: FilterNames[], filters: Filters): void {
  for (const filter of NAMED_FILTERS) {
    const wanted = filters[filter];
    if (wanted === undefined || candidates.some((names) => hasName(names, filter, wanted))) continue;
    const known = uniq(candidates.flatMap((names) => names[filter] ?? [])).sort();
    const choices = known.length > 0 ? ` In use: ${firstFew(known, NAMES_SHOWN)}.` : '';
    const lag = filter === 'release' ? ' One that was just published shows within a minute.' : '';
    throw new UserError(`No instance has the ${filter} "${wanted}".${choices}${lag}`);
  }
}

function parseWatchedRegion(service: Service, typed: string): string {
  const regions = regionsOf(service);
  const region = parseRegion(typed);
  if (regions.includes(region)) return region;
  throw new UserError(`${region} is not watched. Use ${regions.join(', ')}, or add it to regions.`);
}

export function parseFilter(service: Service, filters: Filters): FindingFilter {
  const { status, source, release, team, group } = filters;
  const statuses = status === undefined ? undefined : parseStatuses(status).sort();
  const region = filters.in === undefined ? undefined : parseWatchedRegion(service, filters.in);
  const accounts =
    filters.account === undefined ? undefined : parseAccountFilter(service.accounts, filters.account);
  return { statuses, region, source, release, team, group, accounts };
}

/**
 * The named instances or, with none named, all that are watched; then filtered by their status or, with
 * `byAnyFinding`, also by their other findings, including those that outlive a terminated instance.
 */
export async function selectRows(
  service: Service,
  instanceIds: string[],
  filters: Filters,
  { byAnyFinding = false } = {},
): Promise<Row[]> {
  const { config } = service;
  const ids = parseInstanceIds(instanceIds);
  const filter = parseFilter(service, filters);
  const scopes = service.scopes.filter((scope) => serves(filter.accounts ?? [ALL], scope));
  const rows = await (ids.length > 0 ? namedRows(service, ids) : listRows(service.table, scopes));
  if (ids.length === 0) {
    const names = rows.flatMap((row) =>
      subjectSchema.options.map((subject) => namesOf(config, row, subject)),
    );
    requireKnownNames(names, filters);
  }

  // A topic such as image-outdated is never an instance's status, so naming it means the finding.
  const isNamed = ({ status }: { status: string }): boolean =>
    !statusSchema.safeParse(status).success && filter.statuses?.includes(status) === true;
  const fits = (row: Row): boolean => {
    const { status, subject } = row.assessment;
    // An instance that is in sync is so in its user data and in its script, so either's names select it.
    const subjects = status === 'in-sync' ? subjectSchema.options : [subject];
    const fitsRow = (verdict: Parameters<typeof fitsFilter>[2]) => fitsFilter(config, row, verdict, filter);
    return (
      ((ids.length > 0 || !row.ended) && subjects.some((each) => fitsRow({ status, subject: each }))) ||
      reportedVerdicts(row).some((verdict) => (byAnyFinding || isNamed(verdict)) && fitsRow(verdict))
    );
  };
  return sortBy(rows.filter(fits), [
    ({ instance }) => instance.account ?? '',
    ({ instance }) => instance.region,
    ({ instance }) => instance.instanceId,
  ]);
}

export function hasFilter(filters: Filters): boolean {
  return [
    filters.status,
    filters.in,
    filters.account,
    ...NAMED_FILTERS.map((filter) => filters[filter]),
  ].some((value) => value !== undefined);
}

/** A command that changes something must be told what to change: an empty shell variable must not mean everything. */
export function requireSelection(instanceIds: string[], filters: Filters): void {
  if (parseInstanceIds(instanceIds).length > 0 || filters.all || hasFilter(filters)) return;
  throw new UserError('Name the instances, or pass a filter such as --source, or --all.');
}

/** A report or a saved scan is passed on without its command line, so it must say that it is not of the whole fleet. */
export function describeSelection(
  ids: string[],
  filters: Filters & { tag?: string[] | undefined },
): string[] {
  const { account, in: region, team, group, source, release, status } = filters;
  const given = Object.entries({
    account,
    Region: region,
    team,
    group,
    source,
    release,
    status,
    tag: filters.tag?.join(' and '),
  });
  return [
    ...(ids.length > 0 ? [counted(ids.length, 'named instance')] : []),
    ...given.flatMap(([name, value]) => (value === undefined ? [] : `${name} ${value}`)),
  ];
}
