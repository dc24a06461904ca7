// Which summary the first findings of a scope go in, and when that falls due. Pure.
// A summary's key is an account or a Region in `addedScopes`. The deployment's first summary has none.
import { groupBy, uniq } from 'es-toolkit';
import { accountKey } from '../model/accounts.ts';
import { type Scope, scopeKey } from '../model/scope.ts';
import { MINUTE } from '../model/time.ts';
import type { ScopeState } from '../store/scope-states.ts';
import { isHub, type Service } from '../store/service.ts';
import type { SweepState } from '../store/sweeps.ts';
import { hasStalled } from './outages.ts';

/** How long a hub's first summary waits for its slowest accounts. */
export const FIRST_SUMMARY_WAIT = 5 * MINUTE;

export function summaryKeyOf({ addedScopes }: SweepState, scope: Scope): string | undefined {
  const [ofAccount, ofRegion] = [addedScopes[accountKey(scope)], addedScopes[scope.region]];
  if (!ofAccount) return ofRegion && scope.region;
  const isRegionLater =
    ofRegion && ofAccount.completedAt !== undefined && ofRegion.startedAt > ofAccount.completedAt;
  return isRegionLater ? scope.region : accountKey(scope);
}

/** When a summary fell due. Undefined while its first sweep is under way. */
export const summaryDueAt = (sweeps: SweepState, key: string | undefined): number | undefined =>
  key === undefined ? sweeps.firstCompletedAt : sweeps.addedScopes[key]?.completedAt;

/** The accounts and Regions that are watched now and were not at the last sweep, which knew `known`. */
export function newcomers(scopes: Scope[], known: Scope[]): string[] {
  const [accounts, regions] = [new Set(known.map(accountKey)), new Set(known.map(({ region }) => region))];
  return uniq([
    ...scopes.flatMap(({ account }) => (account && !accounts.has(account) ? account : [])),
    ...scopes.flatMap(({ region }) => (regions.has(region) ? [] : region)),
  ]);
}

/** The summaries that have just fallen due, and the accounts that the first must leave to summaries of their own. */
export function dueSummaries(
  service: Service,
  sweeps: SweepState,
  states: ScopeState[],
  now: number,
): { due: (string | undefined)[]; late: string[] } {
  const byKey = new Map(states.map((state) => [scopeKey(state.scope), state]));
  const holds = (test: (state: ScopeState) => boolean) => (scope: Scope) => {
    const state = byKey.get(scopeKey(scope));
    return state !== undefined && test(state);
  };
  const isStalled = holds((state) => hasStalled(service, sweeps, state));
  const hasEnded = holds((state) => (state.endedAt !== undefined && !state.run) || isStalled(state.scope));
  const wasListed = holds(({ listedAt }) => listedAt !== undefined);
  const answeredBy = (scope: Scope): number => byKey.get(scopeKey(scope))?.answered ?? 0;
  const isReady = (scopes: Scope[]): boolean => {
    const latest = Math.max(...scopes.map(answeredBy));
    // A Region that failed in an earlier sweep may be about to recover, as the others just have.
    const isBehind = (scope: Scope) => !wasListed(scope) && answeredBy(scope) < latest && !isStalled(scope);
    return scopes.every(hasEnded) && scopes.some(wasListed) && !scopes.some(isBehind);
  };
  const scopesOf = (key: string | undefined) =>
    service.scopes.filter((scope) => summaryKeyOf(sweeps, scope) === key);

  const pending = Object.keys(sweeps.addedScopes).filter((key) => summaryDueAt(sweeps, key) === undefined);
  const due = pending.filter((key) => isReady(scopesOf(key)));
  if (sweeps.firstCompletedAt !== undefined) return { due, late: [] };

  // A first sweep that missed a Region still counts as the first, or its summary would wait for ever.
  const scopes = scopesOf(undefined);
  const isOverdue = isHub(service) && now >= (sweeps.firstStartedAt ?? now) + FIRST_SUMMARY_WAIT;
  if (!scopes.every(hasEnded) && !isOverdue) return { due, late: [] };
  const accounts = isHub(service) ? Object.entries(groupBy(scopes, accountKey)) : [];
  return { due: [...due, undefined], late: accounts.flatMap(([key, own]) => (isReady(own) ? [] : key)) };
}
