// The accounts of a hub: the one deployment that watches others, its members. Pure.
import { pick, uniq } from 'es-toolkit';
import * as z from 'zod';
import type { Scope } from './scope.ts';

export const ACCOUNT_ID = /^\d{12}$/;
/** An organizational unit, or the organization's root. */
export const UNIT_ID = /^(ou-[0-9a-z]{4,32}-[0-9a-z]{8,32}|r-[0-9a-z]{4,32})$/;

/** In a list of accounts in the config: the hub's own account, and every account. */
export const HOME = 'home';
export const ALL = 'all';

/** Fixed names in each member account, which its template creates. */
export const MEMBER_ROLES = { read: 'userdata-drift-read', remedy: 'userdata-drift-remedy' } as const;
/** In each of a member's Regions. It holds a `MemberSetup` as JSON. */
export const MEMBER_PARAMETER = '/userdata-drift/member';

export const memberSetupSchema = z.object({
  /** Only with `remediate` does the member have a remedy role. */
  mode: z.enum(['detect', 'remediate']),
  /** Tells which template it was made from. */
  template: z.string().max(64).optional(),
});
export type MemberSetup = z.infer<typeof memberSetupSchema>;

export const accountSchema = z.object({
  id: z.string(),
  /** From the config, or else from Organizations. An account can rename itself there, so treat it as users' text. */
  name: z.string().optional(),
  /** The units that it is in, from one that the config lists down to its parent. */
  units: z.array(z.string()).optional(),
  /** What Organizations says of an account that is not `ACTIVE`, such as `SUSPENDED`. */
  state: z.string().optional(),
});
export type Account = z.infer<typeof accountSchema>;

export interface Accounts {
  home: Account;
  /** Empty unless the deployment is a hub. */
  members: Account[];
}

/** How records name the account of a scope: a member's id, or `home`. */
export const accountKey = ({ account }: Pick<Scope, 'account'>): string => account ?? HOME;

/** The account of a scope. One that has left the hub has only its id. */
export function accountOf({ home, members }: Accounts, { account }: Pick<Scope, 'account'>): Account {
  return account ? (members.find(({ id }) => id === account) ?? { id: account }) : home;
}

/** The ids and names of the accounts that these are in, each once. */
export function accountsAmong(
  accounts: Accounts,
  scopes: Pick<Scope, 'account'>[],
): Pick<Account, 'id' | 'name'>[] {
  return uniq(scopes.map(({ account }) => account))
    .map((account) => pick(accountOf(accounts, { account }), ['id', 'name']))
    .sort((a, b) => a.id.localeCompare(b.id));
}

/** "payments (222222222222)", or the id alone. */
export const describeAccount = ({ id, name }: Account): string => (name ? `${name} (${id})` : id);

/**
 * Whether a team, a rule or a share is for an account. With no list it is for the home account alone. `listed` must
 * come from a service's config, in which names and units have been replaced by ids.
 */
export function serves(listed: string[] | undefined, scope: Pick<Scope, 'account'>): boolean {
  return (listed ?? [HOME]).some((entry) => entry === ALL || entry === accountKey(scope));
}
