import { delay } from 'es-toolkit';
import type { Refused } from '../../core/approvals/approve.ts';
import { describeProgress } from '../../core/approvals/progress.ts';
import { UserError } from '../../core/model/errors.ts';
import { type Approval, hasEnded } from '../../core/model/remedy.ts';
import { SECOND } from '../../core/model/time.ts';
import { readApproval } from '../../core/store/approvals.ts';
import type { Service } from '../../core/store/service.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { printable, printJson } from '../support/terminal.ts';
import type { ApproveOptions } from './confirm.ts';
import type { ApprovalPlan } from './plan.ts';
import { approvalJson, printApproval } from './report.ts';

const followCommand = (id: string): string => `userdata-drift approve ${id} --wait`;

export function refusal({ code, reason }: Refused, id: string): UserError {
  return new UserError(code === 'used' ? `${reason} To follow it: ${followCommand(id)}` : reason);
}

function needsPerson({ state, stop }: Approval): boolean {
  return !stop && (state === 'needs-second' || state === 'needs-continue' || state === 'paused');
}

const isAtWork = (approval: Approval): boolean => !hasEnded(approval) && !needsPerson(approval);

/** Prints each change on stderr until the approval ends or needs a person. Interrupting this cancels nothing. */
async function follow({ table }: Service, from: Approval): Promise<Approval> {
  let approval = from;
  if (isAtWork(approval)) {
    console.error(`Ctrl-C stops watching, not the remedy. To follow it again: ${followCommand(approval.id)}`);
  }
  let shown: string | undefined;
  while (isAtWork(approval)) {
    const [line = ''] = describeProgress(approval).split('\n');
    if (line !== shown) console.error(printable(line));
    shown = line;
    await delay(SECOND);
    approval = (await readApproval(table, approval.id)) ?? approval;
  }
  return approval;
}

/** Prints the approval, after following it if asked to. Only then does the exit code say how it went. */
export async function reportOutcome(
  service: Service,
  from: Approval,
  plan: ApprovalPlan | undefined,
  options: ApproveOptions,
): Promise<ExitCode> {
  const approval = options.wait ? await follow(service, from) : from;
  if (options.json) printJson({ ...plan, dryRun: false, approval: approvalJson(approval) });
  else printApproval(approval);
  const complete = approval.state === 'done' && approval.counts.skipped === 0 && !plan?.skipped.length;
  return !options.wait || complete ? EXIT.ok : EXIT.found;
}
