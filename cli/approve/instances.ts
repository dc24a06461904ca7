import { uniq } from 'es-toolkit';
import { approve as recordApproval } from '../../core/approvals/approve.ts';
import { saveManifest } from '../../core/approvals/manifests.ts';
import { isSetAside, isSetAsideFor } from '../../core/approvals/rules/match.ts';
import { describePause, isDisruptive } from '../../core/approvals/words.ts';
import { UserError } from '../../core/model/errors.ts';
import type { Remedy } from '../../core/model/remedy.ts';
import { findingsOf, type Row } from '../../core/model/row.ts';
import { DEFINITIONS } from '../../core/remedies/definitions.ts';
import { readPause } from '../../core/store/pause.ts';
import { openService } from '../support/connect.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { requireSelection, selectRows } from '../support/selection.ts';
import { printJson } from '../support/terminal.ts';
import { type ApproveOptions, goesAhead, willAsk } from './confirm.ts';
import { onceCurrent } from './current.ts';
import { refusal, reportOutcome } from './outcome.ts';
import { draftPlan, parseRemedy, recommendedRemedy, skippedLines } from './plan.ts';
import { callerAsApprover } from './report.ts';

/** An instance may have a finding that no remedy is for, such as an old image outside a group. It must not pass for fine. */
function nothingToDo({ json, dryRun = false, remedy }: ApproveOptions, rows: Row[]): ExitCode {
  const skipped = rows.flatMap((row) =>
    findingsOf(row)
      .filter(({ quiet }) => quiet !== 'accepted')
      .map(({ cause }) => ({
        instanceId: row.instance.instanceId,
        why: `Its ${cause.topic} finding stays open.`,
      })),
  );
  const headline =
    !remedy && skipped.length > 0
      ? 'No remedy applies to those instances.'
      : `None of those instances needs ${remedy ? parseRemedy(remedy) : 'a remedy'}.`;
  if (json) printJson({ instances: [], skipped, dryRun });
  else console.log([headline, ...skippedLines({ skipped })].join('\n  '));
  return EXIT.ok;
}

/** Progress shows in the Slack thread of the message that lists the instances, when there is just one. */
function commonAlertId(remedy: Remedy, rows: Row[]): string | undefined {
  const { ignoresUserData, alsoFixes = [] } = DEFINITIONS[remedy];
  const findingOf = (row: Row) =>
    ignoresUserData
      ? findingsOf(row).find(({ cause }) => alsoFixes.includes(cause.topic))
      : row.findings.drift;
  const alertIds = uniq(rows.map((row) => findingOf(row)?.alert?.groupId));
  return alertIds.length === 1 ? alertIds[0] : undefined;
}

/** Makes a manifest of the selected instances, and approves it. */
export async function approveInstances(ids: string[], options: ApproveOptions): Promise<ExitCode> {
  if (options.continue)
    throw new UserError('--continue takes an approval\'s id. "userdata-drift approvals" lists them.');
  requireSelection(ids, options);
  const named = options.remedy === undefined ? undefined : parseRemedy(options.remedy);
  const service = await openService(options);
  const selected = await onceCurrent(service, () => selectRows(service, ids, options));
  const open = selected.filter((row) => ids.length > 0 || !isSetAside(row));
  const remedy = named ?? (await recommendedRemedy(service, open));
  if (!remedy) return nothingToDo(options, open);
  const rows = selected.filter((row) => ids.length > 0 || !isSetAsideFor(remedy, row));
  if (!named && isDisruptive(remedy) && !options.dryRun && !willAsk(options)) {
    throw new UserError(
      `The recommended remedy is ${remedy}, which is never assumed. Pass --remedy ${remedy}.`,
    );
  }

  const { plan, covered, shown } = await draftPlan(service, remedy, rows);
  if (covered.length === 0 && plan.skipped.length === 0) return nothingToDo(options, rows);
  if (covered.length === 0)
    throw new UserError([`${remedy} cannot be applied.`, ...skippedLines(plan)].join('\n  '));
  const pause = await readPause(service.table);
  if (pause && options.dryRun) plan.warnings.unshift(describePause(pause));
  if (!(await goesAhead(plan, options))) return EXIT.ok;

  const manifestId = await saveManifest(service, {
    action: remedy,
    rows: covered,
    shown,
    groupId: commonAlertId(remedy, covered),
  });
  const decision = await recordApproval(service, manifestId, await callerAsApprover(service));
  if (decision.outcome === 'refused') throw refusal(decision, manifestId);
  return reportOutcome(service, decision.approval, plan, options);
}
