// `selftest --cleanup`: finishes for runs that were killed, or could not remove everything.
import { partition } from 'es-toolkit';
import { UserError } from '../../core/model/errors.ts';
import type { Scope } from '../../core/model/scope.ts';
import { findDeployment } from '../deploy/existing.ts';
import { warn } from '../support/connect.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { printJson } from '../support/terminal.ts';
import { cleanUp } from './cleanup.ts';
import { nameOf } from './names.ts';
import type { SelftestOptions } from './options.ts';
import { isUnderWay, keepRecord, listRecords } from './record.ts';
import { leftoversJson, printLeftovers } from './report.ts';

export const cleanupCommand = ({ region }: Scope, runId: string): string =>
  `userdata-drift selftest --cleanup ${runId} --region ${region}`;

export async function warnOfAbandoned(home: Scope): Promise<void> {
  for (const { id } of (await listRecords(home)).filter((record) => !isUnderWay(record)))
    warn(`An earlier selftest has left resources behind. To remove them: ${cleanupCommand(home, id)}`);
}

/** A run that is named is cleaned up even if it looks alive, since a kill on another machine takes a while to show. */
export async function cleanUpAbandoned(
  home: Scope,
  { cleanup, dryRun, json }: SelftestOptions,
): Promise<ExitCode> {
  const named = typeof cleanup === 'string' ? cleanup : undefined;
  const records = (await listRecords(home)).filter(({ id }) => named === undefined || id === named);
  if (named && records.length === 0)
    throw new UserError(
      `${home.region} has no record of a run ${named}. Either it is cleaned up, or --region is not its deployment's.`,
    );
  const [underWay, abandoned] = partition(records, (record) => !named && isUnderWay(record));
  for (const { id } of underWay)
    warn(`Run ${id} seems to be under way, and is left alone. If it is not: ${cleanupCommand(home, id)}`);

  const service = abandoned.length > 0 ? await findDeployment(home) : undefined;
  const runs = [];
  for (const record of abandoned) {
    const leftovers = dryRun ? [] : await cleanUp(keepRecord(home, record), service);
    printLeftovers(leftovers, cleanupCommand(home, record.id));
    if (!json && leftovers.length === 0)
      console.log(
        `${dryRun ? 'Would remove' : 'Removed'} ${nameOf(record.id)}: ${record.resources.join(', ')}.`,
      );
    runs.push({ run: record.id, resources: record.resources, leftovers: leftoversJson(leftovers) });
  }
  if (json) printJson({ runs, underWay: underWay.map(({ id }) => id), dryRun: dryRun ?? false });
  else if (records.length === 0) console.log(`No selftest has left anything in ${home.region}'s records.`);
  return runs.some(({ leftovers }) => leftovers.length > 0) ? EXIT.undecided : EXIT.ok;
}
