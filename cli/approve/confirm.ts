import { UserError } from '../../core/model/errors.ts';
import type { AwsOptions } from '../support/connect.ts';
import { agrees } from '../support/prompts.ts';
import type { Filters } from '../support/selection.ts';
import { printJson } from '../support/terminal.ts';
import { type ApprovalPlan, printPlan } from './plan.ts';

export interface ApproveOptions extends AwsOptions, Filters {
  remedy?: string;
  continue?: boolean;
  dryRun?: boolean;
  wait?: boolean;
  yes?: boolean;
  json?: boolean;
}

/** A person who pipes the output to a pager has not agreed yet, so only the input decides. */
export const willAsk = ({ yes }: ApproveOptions): boolean => !yes && process.stdin.isTTY === true;

/** Shows the plan. False for a dry run; throws if the person says no. */
export async function goesAhead(plan: ApprovalPlan | undefined, options: ApproveOptions): Promise<boolean> {
  if (plan && !options.json) printPlan(plan);
  if (options.dryRun) {
    if (options.json) printJson({ ...plan, dryRun: true });
    else console.log('This was a dry run: nothing was approved.');
    return false;
  }
  if (!willAsk(options)) return true;
  if (options.json)
    throw new UserError('--json leaves no room for a question. Pass --yes too, or --dry-run.');
  if (!(await agrees('Go ahead?'))) throw new UserError('Nothing was approved.');
  return true;
}
