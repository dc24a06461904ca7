// The flags that name accounts: `--accounts` and `--role` with no deployment, and `--account` with a hub.

import { uniq } from 'es-toolkit';
import { readCaller } from '../../core/aws/caller.ts';
import { useMemberRole } from '../../core/aws/credentials.ts';
import { describeFailure } from '../../core/aws/failures.ts';
import { ACCOUNT_ID, type Account, type Accounts, describeAccount, HOME } from '../../core/model/accounts.ts';
import { accountText } from '../../core/model/config/fields.ts';
import { UserError } from '../../core/model/errors.ts';
import { firstFew } from '../../core/model/plural.ts';
import type { Scope } from '../../core/model/scope.ts';
import { explain } from './explain.ts';

export interface AccountOptions {
  accounts?: string[];
  role?: string;
}

const ROLE_NAME = /^([\w+=,.@-]+\/)*[\w+=,.@-]{1,64}$/;
const MAX_ACCOUNTS = 1000;

/** How many of the known names an error offers in place of a misspelt one. */
export const NAMES_SHOWN = 10;

export function useRole(typed: string | undefined): void {
  if (typed === undefined) return;
  const name = typed.trim().replace(/^\//, '');
  if (!ROLE_NAME.test(name))
    throw new UserError(`--role takes a role's name, which is the same in each account, not "${typed}".`);
  useMemberRole(name);
}

function parseAccountIds(typed: string[]): string[] | 'all' {
  const entries = typed.flatMap((list) => list.split(/[\s,]+/)).filter((entry) => entry !== '');
  if (entries.length === 1 && entries[0]?.toLowerCase() === 'all') return 'all';
  const ids = uniq(entries.map((entry) => accountText.parse(entry)));
  const bad = ids.length === 0 ? '' : ids.find((id) => !ACCOUNT_ID.test(id));
  if (bad !== undefined) {
    const hint = /^\d{9,11}$/.test(bad) ? ' A spreadsheet may have dropped its leading zeros.' : '';
    throw new UserError(`--accounts takes 12-digit account IDs, or "all" by itself, not "${bad}".${hint}`);
  }
  if (ids.length > MAX_ACCOUNTS) throw new UserError(`--accounts takes at most ${MAX_ACCOUNTS} IDs.`);
  return ids;
}

/** The accounts that a command covers. `home` is the caller's own, whether or not it is among them. */
export interface ChosenAccounts extends Accounts {
  chosen: Account[];
  /** The caller's own account is read with the caller's credentials, since the role often exists only in the others. */
  scopesIn(regions: string[]): Scope[];
}

async function listOrganization(home: Scope): Promise<Account[]> {
  const { listAllAccounts } = await import('../../core/aws/organizations.ts');
  return listAllAccounts(home).catch((error: unknown) => {
    throw new UserError(
      `organizations:ListAccounts ${describeFailure(error)}. "all" needs credentials for the management account or a delegated administrator. Use those, or list the IDs.`,
    );
  });
}

/** Undefined without `--accounts`. */
export async function chooseAccounts(
  options: AccountOptions,
  regionOf: () => Promise<string>,
): Promise<ChosenAccounts | undefined> {
  useRole(options.role);
  if (options.accounts === undefined) return undefined;
  const wanted = parseAccountIds(options.accounts);
  if (options.role === undefined)
    throw new UserError(
      '--accounts needs --role NAME: a read-only role that you may assume in each of them.',
    );
  const region = await regionOf();
  const { accountId } = await readCaller({ region }).catch((error: unknown) => {
    throw new UserError(explain(error, 'sts:GetCallerIdentity'));
  });
  const chosen =
    wanted === 'all'
      ? (await listOrganization({ region })).filter(({ state }) => state !== 'CLOSED')
      : wanted.map((id) => ({ id }));
  return {
    chosen,
    home: chosen.find(({ id }) => id === accountId) ?? { id: accountId },
    members: chosen.filter(({ id }) => id !== accountId),
    scopesIn: (regions) =>
      chosen.flatMap(({ id }) =>
        regions.map((each) => (id === accountId ? { region: each } : { account: id, region: each })),
      ),
  };
}

/** The accounts that `--account` names, each by its ID or its name, or as `home` where that is known. */
export function findAccounts(
  all: Account[],
  typed: string,
  { home, unknown }: { home?: Account; unknown(entry: string, known: string): string },
): Account[] {
  // A name may have spaces in it, so only commas separate.
  const entries = typed.split(',').map((entry) => accountText.parse(entry));
  return entries.map((entry) => {
    const wanted = entry.toLowerCase();
    if (home && wanted === HOME) return home;
    const [match, other] = all.filter(
      ({ id, name }) => (ACCOUNT_ID.test(wanted) ? id : name?.toLowerCase()) === wanted,
    );
    if (other)
      throw new UserError(`Several accounts are named "${entry}". Use an ID: ${match?.id} or ${other.id}.`);
    if (match) return match;
    throw new UserError(unknown(entry, firstFew(all.map(describeAccount), NAMES_SHOWN)));
  });
}

/** A hub's accounts, in the form that a filter has them. */
export function parseAccountFilter({ home, members }: Accounts, typed: string): string[] {
  const found = findAccounts([home, ...members], typed, {
    home,
    unknown: (entry, known) => `No watched account is "${entry}". Watched: ${known}.`,
  });
  return uniq(found.map((account) => (account === home ? HOME : account.id))).sort();
}
