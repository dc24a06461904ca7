import { accountKey } from './accounts.ts';
import type { Scope } from './scope.ts';
import { DAY } from './time.ts';

/**
 * How long a failure in one account stops rules in the others. People have this long to cancel, or to publish a fix.
 * For ever would let any one account, broken or compromised, veto a version for the whole organization.
 */
export const OTHER_ACCOUNTS_WAIT = DAY;

/** Whether a failure that an account reported at a time still counts against its version in `scope`. */
export function countsIn(
  scope: Pick<Scope, 'account'>,
  reportedBy: string,
  at: number,
  now = Date.now(),
): boolean {
  return reportedBy === accountKey(scope) || now < at + OTHER_ACCOUNTS_WAIT;
}
