// `report --from`: the saved JSON of a scan, and the filters of `status` applied to it.

import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { attempt, compact, uniq, uniqBy } from 'es-toolkit';
import * as z from 'zod';
import { UserError } from '../../core/model/errors.ts';
import { namesSource } from '../../core/model/knowledge.ts';
import { firstFew } from '../../core/model/plural.ts';
import { type Fleet, type FleetInstance, fleetSchema } from '../../core/report/fleet.ts';
import { findAccounts, NAMES_SHOWN } from '../support/accounts.ts';
import { parseRegion } from '../support/connect.ts';
import { readInput, requireUnicode } from '../support/files.ts';
import { type Filters, parseStatuses } from '../support/selection.ts';

/** About 80,000 instances in UTF-16, and well within the longest string that Node can hold. */
const MAX_BYTES = 256 * 2 ** 20;

export async function readSavedFleet(path: string): Promise<Fleet> {
  const bytes = await readInput(path, MAX_BYTES);
  const refuse = (problem: string) =>
    new UserError(
      `${path === '-' ? 'Standard input' : path} ${problem}. --from takes what "userdata-drift scan --json" prints on stdout.`,
    );
  // Windows PowerShell's `>` writes UTF-16. The decoder follows the byte order mark, and drops it.
  const text = legacyHookDecode(bytes).trim();
  if (text === '') throw refuse('is empty, as after a scan that failed');
  // The parser's own message would quote the text, which may be user data.
  const [syntaxError, json] = attempt(() => JSON.parse(text));
  if (syntaxError) throw refuse('is not one whole JSON document');
  requireUnicode(bytes, path);
  const { data, error } = fleetSchema.safeParse(json);
  if (data) return data;
  throw refuse(
    `is not a scan's JSON: ${z.core.toDotPath(error.issues[0]?.path ?? []) || 'instances'} is missing or wrong`,
  );
}

const notInScan = (kind: string, wanted: string, known: string): string =>
  `The scan has no ${kind} "${wanted}". ${known ? `It has ${known}.` : 'It names none.'}`;

/** A misspelt name selects nothing, which must not pass for a fleet with nothing to act on. */
function requireKnown(
  kind: string,
  wanted: string,
  known: (string | undefined)[],
  fits: (wanted: string, name: string) => boolean,
): void {
  const names = uniq(compact(known)).sort();
  if (names.some((name) => fits(wanted, name))) return;
  throw new UserError(notInScan(kind, wanted, firstFew(names, NAMES_SHOWN)));
}

function ofAccounts(fleet: Fleet, list: string): Fleet {
  const ofInstances = fleet.instances.flatMap(({ account: id, accountName: name }) =>
    id ? { id, name } : [],
  );
  const known = uniqBy([...(fleet.accounts ?? []), ...ofInstances], ({ id }) => id);
  const chosen = findAccounts(known, list, { unknown: (entry, names) => notInScan('account', entry, names) });
  const ids = new Set<string | undefined>(chosen.map(({ id }) => id));
  return {
    ...fleet,
    accounts: fleet.accounts?.filter(({ id }) => ids.has(id)),
    instances: fleet.instances.filter(({ account }) => ids.has(account)),
  };
}

export function selectFrom(whole: Fleet, ids: string[], filters: Filters): Fleet {
  const tests: ((instance: FleetInstance) => boolean)[] = [];
  const { source, release, team, group } = filters;
  const region = filters.in === undefined ? undefined : parseRegion(filters.in);
  const named = { source, release, team, group, region };
  for (const kind of Object.keys(named) as (keyof typeof named)[]) {
    const wanted = named[kind];
    if (wanted === undefined) continue;
    const fits = kind === 'source' ? namesSource : Object.is;
    requireKnown(
      kind,
      wanted,
      whole.instances.map((instance) => instance[kind]),
      fits,
    );
    tests.push((instance) => fits(wanted, instance[kind] ?? ''));
  }
  if (ids.length > 0) {
    const present = new Set(whole.instances.map(({ instanceId }) => instanceId));
    const missing = ids.filter((id) => !present.has(id));
    if (missing.length > 0)
      throw new UserError(`The scan does not have ${missing.join(', ')}. Check the id.`);
    tests.push(({ instanceId }) => ids.includes(instanceId));
  }
  if (filters.status !== undefined) {
    const statuses = parseStatuses(filters.status);
    tests.push((instance) =>
      [instance, ...instance.findings].some(({ status }) => statuses.includes(status)),
    );
  }
  const fleet = filters.account === undefined ? whole : ofAccounts(whole, filters.account);
  return { ...fleet, instances: fleet.instances.filter((instance) => tests.every((test) => test(instance))) };
}
