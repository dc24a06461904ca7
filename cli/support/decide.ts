import pMap from 'p-map';
import { readCaller } from '../../core/aws/caller.ts';
import { type Decision, isAccepted, isDecidable } from '../../core/findings/accept.ts';
import type { InstanceRef } from '../../core/model/instance.ts';
import { counted } from '../../core/model/plural.ts';
import type { Row } from '../../core/model/row.ts';
import type { Service } from '../../core/store/service.ts';
import { type AwsOptions, openService, warn } from './connect.ts';
import { EXIT, type ExitCode } from './exit.ts';
import { printReports, reportOf } from './report.ts';
import { type Filters, parseInstanceIds, requireSelection, selectRows } from './selection.ts';
import { printJson } from './terminal.ts';

export type DecideOptions = AwsOptions & Filters & { dryRun?: boolean; json?: boolean };

interface Verb {
  /** The JSON key that lists the instances, and the word for the summary. */
  done: 'accepted' | 'snoozed';
  /** Ends the summary. */
  until: string;
  apply(service: Service, ref: InstanceRef, decision: Decision): Promise<boolean>;
}

const CONCURRENCY = 4;

function whyNot(row: Row, named: boolean): string | undefined {
  if (row.ended) return `it is ${row.ended.as}`;
  if (!isDecidable(row, { by: '' })) return `it is ${row.assessment.status}`;
  if (isAccepted(row)) return 'it is accepted already';
  return row.assessment.critical && !named ? 'it is critical, so it must be named by its id' : undefined;
}

/** What `accept` and `snooze` share: choose the findings, decide each as it was read, and report. */
export async function decide(instanceIds: string[], options: DecideOptions, verb: Verb): Promise<ExitCode> {
  requireSelection(instanceIds, options);
  const named = parseInstanceIds(instanceIds).length > 0;
  const service = await openService(options);
  const selected = await selectRows(service, instanceIds, options);
  const rows = named ? selected : selected.filter((row) => whyNot(row, true) === undefined);
  const { arn: by } = await readCaller(service.deployment);

  const refusalOf = async (row: Row): Promise<string | undefined> => {
    const refusal = whyNot(row, named);
    if (refusal || options.dryRun) return refusal;
    const applied = await verb.apply(service, row.instance, { by, fingerprint: row.assessment.fingerprint });
    return applied ? undefined : 'it has just changed, so look at it again';
  };
  const results = await pMap(rows, async (row) => ({ row, why: await refusalOf(row) }), {
    concurrency: CONCURRENCY,
  });
  const decided = results.filter(({ why }) => !why).map(({ row }) => row);
  const skipped = results
    .filter(({ why }) => why)
    .map(({ row, why }) => ({ instanceId: row.instance.instanceId, why }));

  for (const { instanceId, why } of skipped) warn(`${instanceId} was not ${verb.done}: ${why}.`);
  if (options.json) {
    printJson({
      [verb.done]: decided.map(({ instance }) => instance.instanceId),
      skipped,
      dryRun: options.dryRun === true,
    });
  } else {
    if (options.dryRun && decided.length > 0) printReports(decided.map(reportOf), { all: true });
    console.log(
      `${counted(decided.length, 'finding')} ${options.dryRun ? 'would be ' : ''}${verb.done} ${verb.until}.`,
    );
  }
  return skipped.length > 0 ? EXIT.undecided : EXIT.ok;
}
