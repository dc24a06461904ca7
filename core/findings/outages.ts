// Which accounts the sweeps are not reading, and why. Pure.

import { groupBy, maxBy, partition } from 'es-toolkit';
import {
  type Account,
  accountKey,
  accountOf,
  describeAccount,
  HOME,
  MEMBER_ROLES,
} from '../model/accounts.ts';
import { firstFew } from '../model/plural.ts';
import { scopeKey } from '../model/scope.ts';
import { MINUTE } from '../model/time.ts';
import type { ScopeState } from '../store/scope-states.ts';
import type { Service } from '../store/service.ts';
import type { Outage, SweepState } from '../store/sweeps.ts';

/** One failure is a blip. */
export const SWEEPS_BEFORE_ALERT = 2;
/** A scope that has answered none of this many sweeps, the one under way included, has stalled. */
export const SWEEPS_BEFORE_STALLED = 3;

const ACCOUNTS_NAMED = 5;

const STALLED = 'Its sweeps do not end.';

export function continuedOutage(
  earlier: Outage | undefined,
  reason: string | undefined,
  now: number,
): Outage | undefined {
  if (reason === undefined) return undefined;
  return { reason, since: earlier?.since ?? now, sweeps: (earlier?.sweeps ?? 0) + 1 };
}

type Watcher = Pick<Service, 'config' | 'accounts' | 'scopes'>;

/** True of a scope whose invocations die or never run, and so cannot record a failure themselves. */
export function hasStalled(
  { config }: Watcher,
  { recentStarts }: SweepState,
  { answered }: ScopeState,
): boolean {
  const missed = recentStarts.filter((startedAt) => startedAt > answered);
  // Deploys start sweeps too, so several can begin before the first has had its time.
  const span = (missed.at(-1) ?? 0) - (missed[0] ?? 0);
  return missed.length >= SWEEPS_BEFORE_STALLED && span > config.sweepMinutes * MINUTE;
}

/** An account of which the table does not tell the whole truth. */
export interface UnreadAccount {
  account: Account;
  isHome: boolean;
  regions: string[];
  /** Its longest. Absent if nothing has failed, and the first sweep of these Regions has yet to end. */
  outage?: Outage;
}

export function unreadAccounts(service: Watcher, sweeps: SweepState, states: ScopeState[]): UnreadAccount[] {
  const byKey = new Map(states.map((state) => [scopeKey(state.scope), state]));
  const unread = service.scopes.flatMap((scope) => {
    const state = byKey.get(scopeKey(scope));
    if (!state || state.leftAt !== undefined) return [{ scope, outage: undefined }];
    const outage = hasStalled(service, sweeps, state)
      ? { reason: STALLED, since: state.outage?.since ?? state.answered, sweeps: SWEEPS_BEFORE_STALLED }
      : state.outage;
    return outage || state.endedAt === undefined ? [{ scope, outage }] : [];
  });
  return Object.entries(groupBy(unread, ({ scope }) => accountKey(scope))).map(([id, all]) => {
    const failing = all.filter(({ outage }) => outage);
    return {
      account: accountOf(service.accounts, id === HOME ? {} : { account: id }),
      isHome: id === HOME,
      regions: (failing.length > 0 ? failing : all).map(({ scope }) => scope.region),
      outage: maxBy(
        failing.flatMap(({ outage }) => outage ?? []),
        ({ sweeps }) => sweeps,
      ),
    };
  });
}

/** Sentences that say which accounts a count or a list leaves out. Empty if it leaves out none. */
export function describeUnread(unread: UnreadAccount[]): string {
  const sentence = (what: string, some: UnreadAccount[]): string[] => {
    const names = some.map(
      ({ account, regions }) =>
        `${describeAccount(account)} in ${regions.length > 3 ? `${regions.length} Regions` : regions.join(' and ')}`,
    );
    return some.length > 0 ? [`${what}: ${firstFew(names, ACCOUNTS_NAMED)}.`] : [];
  };
  const [failing, pending] = partition(unread, ({ outage }) => outage !== undefined);
  return [...sentence('Could not be read', failing), ...sentence('Still being read', pending)].join(' ');
}

const FIXES: [cause: RegExp, fix: string][] = [
  [/^AWS Organizations/, "Reinstate the account, or take it out of the config and the config's units."],
  [
    /^Assuming .* denied/,
    `Deploy the member template in that account, so that ${MEMBER_ROLES.read} exists and trusts the hub.`,
  ],
  [
    /denied|AuthFailure|OptInRequired|RegionDisabled/,
    `Check that the Region is enabled there, and that no service control policy denies ${MEMBER_ROLES.read}.`,
  ],
  [
    /throttled/,
    "Other tools are using up that account's rate limit. Slow them down, or lower readsPerSecond.",
  ],
];

export const fixFor = ({ reason }: Outage): string =>
  FIXES.find(([cause]) => cause.test(reason))?.[1] ??
  'Look for an AWS outage there, and read the log /aws/lambda/userdata-drift-sweep.';
