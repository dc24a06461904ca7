// A member account decides, in its own template, whether the hub may change its instances. IAM enforces that; this
// only finds it out beforehand, so that nobody is offered what would be denied.

import { hasMemberRole } from '../aws/credentials.ts';
import { describeFailure } from '../aws/failures.ts';
import { readMemberSetup } from '../aws/member-setup.ts';
import { within } from '../aws/patience.ts';
import { accountOf, describeAccount, type MemberSetup } from '../model/accounts.ts';
import { UserError } from '../model/errors.ts';
import type { Scope } from '../model/scope.ts';
import { SECOND } from '../model/time.ts';
import { NOT_WATCHED } from '../remedies/fit.ts';
import { readScopeState } from '../store/scope-states.ts';
import { isWatched, type Service } from '../store/service.ts';

/** One slow account must not cost the others their buttons. */
const PATIENCE = 5 * SECOND;

export interface MemberRefusal {
  why: string;
  /** False if the account could not be asked. */
  isCertain: boolean;
}

/** The CLI with no role there goes by the latest sweep. The deployment asks again before it acts. */
async function setupOf({ table }: Service, scope: Scope): Promise<MemberSetup | undefined> {
  if (hasMemberRole()) return within(PATIENCE, () => readMemberSetup(scope));
  const { member } = (await readScopeState(table, scope)) ?? {};
  if (!member || member.setupProblem) throw new UserError('the latest sweep could not read its set-up');
  return member.setup;
}

/** Why no remedy can be applied in a scope's account. Undefined for the home account. It never throws. */
export async function whyMemberRefuses(service: Service, scope: Scope): Promise<MemberRefusal | undefined> {
  if (!scope.account) return undefined;
  if (!isWatched(service, scope)) return { why: NOT_WATCHED, isCertain: true };
  const account = `Account ${describeAccount(accountOf(service.accounts, scope))}`;
  try {
    const setup = await setupOf(service, scope);
    if (setup?.mode === 'remediate') return undefined;
    const why = setup
      ? `${account} only detects. Its own template must say remediate.`
      : `${account} lacks the member template in ${scope.region}.`;
    return { why, isCertain: true };
  } catch (error) {
    const cause = error instanceof UserError ? error.message : `reading its set-up ${describeFailure(error)}`;
    return { why: `${account} may not allow remedies: ${cause}.`, isCertain: false };
  }
}
