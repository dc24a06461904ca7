import { sortBy, uniq } from 'es-toolkit';
import { ALL, serves } from '../../core/model/accounts.ts';
import { DAY } from '../../core/model/time.ts';
import { fleetSchema, type Report } from '../../core/report/fleet.ts';
import { readHistory } from '../../core/store/history.ts';
import { isWatched } from '../../core/store/service.ts';
import { readSweepState } from '../../core/store/sweeps.ts';
import { unreadableRecords } from '../../core/store/table.ts';
import { readStatus } from '../commands/status.ts';
import { type AwsOptions, openService } from '../support/connect.ts';
import { type Filters, hasFilter, parseFilter } from '../support/selection.ts';

/** What `status` would say and, given a time, the history since then. */
export async function readDeployedFleet(
  ids: string[],
  options: AwsOptions & Filters,
  since: number | undefined,
): Promise<Pick<Report, 'fleet' | 'history'>> {
  const service = await openService(options);
  const { table, config } = service;
  const { result, unrecorded } = await readStatus(service, ids, options);
  const fleet = fleetSchema.parse(result);
  if (since === undefined) return { fleet };

  const from = Math.max(since, Date.now() - config.historyDays * DAY);
  const [recorded, sweep] = await Promise.all([readHistory(table, from), readSweepState(table)]);
  const all = sortBy([...recorded, ...unrecorded.filter(({ at }) => at >= from)], ['at']);
  // An entry has an account and a Region. Any other filter can select only the instances that are still listed.
  const onlyListed = ids.length > 0 || hasFilter({ ...options, account: undefined, in: undefined });
  const listed = new Set(fleet.instances.map(({ instanceId }) => instanceId));
  const { accounts = [ALL], region } = parseFilter(service, options);
  const entries = all.filter((entry) =>
    onlyListed
      ? listed.has(entry.instanceId)
      : isWatched(service, entry) && serves(accounts, entry) && (region ?? entry.region) === entry.region,
  );
  const warnings = uniq([...fleet.warnings, ...unreadableRecords(table).map(({ message }) => message)]);
  return {
    fleet: { ...fleet, warnings },
    history: { entries, from, onlyListed, watchedSince: sweep.firstCompletedAt },
  };
}
