import { memoize } from 'es-toolkit';
import type { Scope } from '../model/scope.ts';
import { scopeKey } from '../model/scope.ts';
import { SECOND } from '../model/time.ts';

/** The SDK sets no time-outs, and a hung connection would otherwise use up a whole invocation. */
export const CLIENT_OPTIONS = {
  maxAttempts: 5,
  requestHandler: { connectionTimeout: 5 * SECOND, requestTimeout: 60 * SECOND, throwOnRequestTimeout: true },
};

/** One client for each scope, built on first use. Each service has its own factory, so a bundle holds only those it calls. */
export function perScope<Client>(
  build: (options: typeof CLIENT_OPTIONS & { region: string }) => Client,
): (scope: Scope) => Client {
  const clientFor = ({ account, region }: Scope): Client => {
    // The caller's own credentials would answer for the home account, and pass for this one.
    if (account) throw new Error(`There are no credentials for account ${account}`);
    return build({ ...CLIENT_OPTIONS, region });
  };
  return memoize(clientFor, { getCacheKey: scopeKey });
}
