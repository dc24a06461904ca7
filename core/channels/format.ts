import { type Account, describeAccount } from '../model/accounts.ts';
import { firstFew } from '../model/plural.ts';
import { isoTime } from '../model/time.ts';

// How every channel writes numbers, times and command lines.

export const number = (value: number): string => value.toLocaleString('en-US');

export const utcMinute = (at: number): string => `${isoTime(at).slice(0, 16).replace('T', ' ')} UTC`;

const ACCOUNTS_NAMED = 10;

/** Such as `payments (222222222222), 333333333333 and 4 more`. `name` renders one, for a channel that must escape it. */
export function accountList(
  accounts: Account[],
  name: (account: Account) => string = describeAccount,
): string {
  return firstFew(
    accounts.map((account) => name(account)),
    ACCOUNTS_NAMED,
  );
}

export function commandLine(homeRegion: string | undefined, ...words: string[]): string {
  return ['userdata-drift', ...words, ...(homeRegion ? ['--region', homeRegion] : [])].join(' ');
}
