import { uniq } from 'es-toolkit';
import { readDeployment } from '../aws/deployment.ts';
import type { Config } from '../model/config.ts';
import type { Deployment } from '../model/deployment.ts';
import type { Scope } from '../model/scope.ts';
import { isSameScope } from '../model/scope.ts';
import { openTable, type Table } from './table.ts';

export type Log = Record<
  'info' | 'warn' | 'error',
  (message: string, fields?: Record<string, unknown>) => void
>;

/** A deployment, as the functions and the CLI both see it. */
export interface Service {
  deployment: Deployment;
  config: Config;
  /** The scopes that it watches, home first. */
  scopes: Scope[];
  table: Table;
  log: Log;
}

export async function connect(home: Scope, log: Log): Promise<Service> {
  const { deployment, config } = await readDeployment(home);
  const scopes = uniq([deployment.region, ...config.regions]).map((region) => ({ region }));
  const table = openTable(deployment, deployment.table, ({ message }) => log.warn(message));
  return { deployment, config, scopes, table, log };
}

export function isWatched({ scopes }: Service, scope: Scope): boolean {
  return scopes.some((watched) => isSameScope(watched, scope));
}

/** The names of the watched Regions, home first. */
export const regionsOf = ({ scopes }: Service): string[] => uniq(scopes.map(({ region }) => region));
