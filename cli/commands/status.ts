import { attemptAsync, compact, uniq } from 'es-toolkit';
import { describeFailure } from '../../core/aws/failures.ts';
import { describeUnfollowed, unfollowedSources } from '../../core/desired/unfollowed.ts';
import { accountKey } from '../../core/model/accounts.ts';
import { isoTime } from '../../core/model/time.ts';
import { isHub, type Service } from '../../core/store/service.ts';
import { unreadableRecords } from '../../core/store/table.ts';
import { type AwsOptions, openService, warn } from '../support/connect.ts';
import { withoutEndedSnooze } from '../support/ended-snoozes.ts';
import type { ExitCode } from '../support/exit.ts';
import { countStatuses, exitCodeOf, printReports, reportOf } from '../support/report.ts';
import {
  describeSelection,
  type Filters,
  hasFilter,
  parseFilter,
  parseInstanceIds,
  selectRows,
} from '../support/selection.ts';
import { readSweepGaps } from '../support/sweep-gaps.ts';
import { oneLine } from '../support/table.ts';
import { printJson } from '../support/terminal.ts';

/** `result` is the JSON of `status`, which `report` is made from too. Its keys are public: add, never rename. */
export async function readStatus(service: Service, instanceIds: string[], filters: Filters) {
  const stored = await selectRows(service, instanceIds, filters, { byAnyFinding: true });
  const current = stored.map((row) => withoutEndedSnooze(row, service.config));
  const rows = current.map(({ row }) => row);
  const asked =
    instanceIds.length > 0
      ? uniq(rows.map(({ instance }) => accountKey(instance)))
      : parseFilter(service, filters).accounts;
  const { lastSweep, gaps, cautions, accounts } = await readSweepGaps(service, asked);
  const instances = rows.map((row) => reportOf(row, service));
  // The service's log has printed these already.
  const unreadable = unreadableRecords(service.table).map(({ message }) => message);
  const whole = gaps.length === 0 && unreadable.length === 0;
  // Only the whole fleet can show that nothing follows a version.
  const isWholeFleet = whole && instanceIds.length === 0 && !hasFilter(filters);
  const [listError, unfollowed] = await attemptAsync(async () =>
    isWholeFleet ? unfollowedSources(service.deployment, rows) : null,
  );
  const notListed = listError ? `Listing the published versions ${describeFailure(listError)}.` : undefined;
  const warnings = compact([...gaps, ...cautions, notListed]);
  for (const warning of warnings) warn(warning);
  const result = {
    generatedAt: isoTime(Date.now()),
    selection: describeSelection(parseInstanceIds(instanceIds), filters),
    instances,
    counts: countStatuses(instances),
    compared: instances.filter(({ compared }) => compared).length,
    unfollowed,
    lastSweep,
    accounts,
    whole,
    warnings: [...warnings, ...unreadable],
  };
  return { result, unrecorded: current.flatMap(({ unrecorded }) => unrecorded) };
}

export async function status(
  instanceIds: string[],
  options: AwsOptions & Filters & { json?: boolean },
): Promise<ExitCode> {
  const service = await openService(options);
  const { result } = await readStatus(service, instanceIds, options);
  const { instances, unfollowed, whole } = result;
  if (options.json) printJson(result);
  else {
    printReports(instances, {
      all: options.all === true || instanceIds.length > 0 || options.status !== undefined,
      byAccount: isHub(service),
    });
    if (unfollowed?.length) console.log(oneLine(describeUnfollowed(unfollowed)));
  }
  return exitCodeOf(instances, { whole });
}
