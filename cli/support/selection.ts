import { compact, sortBy, uniq } from 'es-toolkit';
import { teamOf } from '../../core/findings/routing.ts';
import { UserError } from '../../core/model/errors.ts';
import { INSTANCE_ID } from '../../core/model/instance.ts';
import { trackOf } from '../../core/model/knowledge.ts';
import type { Row } from '../../core/model/row.ts';
import { STATUSES, type Status } from '../../core/model/status.ts';
import { listRows, readRows } from '../../core/store/rows.ts';
import type { Service } from '../../core/store/service.ts';
import { regionsOf } from '../../core/store/service.ts';
import { parseRegion } from './connect.ts';

/** Each that is given must fit. */
export interface Filters {
  /** Comma-separated. */
  status?: string;
  source?: string;
  release?: string;
  team?: string;
  /** An Auto Scaling group. */
  group?: string;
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

function parseStatuses(list: string): Status[] {
  const entries = splitList(list.toLowerCase());
  // An empty shell variable is a mistake too.
  return (entries.length > 0 ? entries : [list]).map((typed) => {
    const status = STATUSES.find((known) => known === typed);
    if (!status) throw new UserError(`"${typed}" is not a status. Use ${STATUSES.join(', ')}.`);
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

const NAMED_FILTERS = ['source', 'release', 'team', 'group'] as const;
const NAMES_SHOWN = 10;

type Names = Record<(typeof NAMED_FILTERS)[number], string | undefined>;

/** One set for its user data, and one for its thin bootstrap's script. The set behind its status comes first. */
function namesOf({ config }: Service, { instance, knowledge, assessment }: Row): Names[] {
  const tracks = uniq([trackOf(knowledge, assessment.subject), knowledge.userData, knowledge.script]);
  return compact(tracks).map(({ problem, desired }) => ({
    source: problem?.source ?? desired?.source,
    release: desired?.release,
    team: teamOf(config, instance.tags)?.name,
    group: instance.groupName,
  }));
}

/** A misspelt name selects nothing, which must not pass for a fleet with nothing to act on. */
function requireKnownNames(candidates: Names[], filters: Filters): void {
  for (const filter of NAMED_FILTERS) {
    const wanted = filters[filter];
    const known = uniq(candidates.flatMap((names) => names[filter] ?? [])).sort();
    if (wanted === undefined || known.includes(wanted)) continue;
    const more = known.length > NAMES_SHOWN ? ` and ${known.length - NAMES_SHOWN} more` : '';
    const choices = known.length > 0 ? ` In use: ${known.slice(0, NAMES_SHOWN).join(', ')}${more}.` : '';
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

/** The named instances or, with none named, all that are watched; then filtered. */
export async function selectRows(service: Service, instanceIds: string[], filters: Filters): Promise<Row[]> {
  const ids = parseInstanceIds(instanceIds);
  const statuses = filters.status === undefined ? undefined : parseStatuses(filters.status);
  const region = filters.in === undefined ? undefined : parseWatchedRegion(service, filters.in);
  const rows = await (ids.length > 0 ? namedRows(service, ids) : listRows(service.table, service.scopes));
  if (ids.length === 0)
    requireKnownNames(
      rows.flatMap((row) => namesOf(service, row)),
      filters,
    );

  const hasNames = (names: Names): boolean =>
    NAMED_FILTERS.every((filter) => filters[filter] === undefined || filters[filter] === names[filter]);
  const fits = (row: Row): boolean => {
    // Accepting a script's drift by its name must not accept an edit of the loader.
    const names = namesOf(service, row).slice(0, row.assessment.status === 'in-sync' ? undefined : 1);
    return (
      (ids.length > 0 || !row.ended) &&
      (statuses?.includes(row.assessment.status) ?? true) &&
      (region === undefined || region === row.instance.region) &&
      names.some(hasNames)
    );
  };
  return sortBy(rows.filter(fits), [
    ({ instance }) => instance.region,
    ({ instance }) => instance.instanceId,
  ]);
}

export function hasFilter(filters: Filters): boolean {
  return [filters.status, filters.in, ...NAMED_FILTERS.map((filter) => filters[filter])].some(
    (value) => value !== undefined,
  );
}

/** A command that changes something must be told what to change: an empty shell variable must not mean everything. */
export function requireSelection(instanceIds: string[], filters: Filters): void {
  if (parseInstanceIds(instanceIds).length > 0 || filters.all || hasFilter(filters)) return;
  throw new UserError('Name the instances, or pass a filter such as --source, or --all.');
}
