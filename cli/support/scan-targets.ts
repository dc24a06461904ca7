import { once, uniq } from 'es-toolkit';
import * as z from 'zod';
import { readDeployment } from '../../core/aws/deployment.ts';
import { describeInstances, instanceBatches } from '../../core/aws/instances.ts';
import type { Resolved } from '../../core/checks/track.ts';
import type { Access } from '../../core/desired/version.ts';
import { UserError } from '../../core/model/errors.ts';
import { type Instance, isGone } from '../../core/model/instance.ts';
import type { Scope } from '../../core/model/scope.ts';
import { matchesAll, type TagSelector } from '../../core/model/tags.ts';
import { chosenRegion, parseRegion } from './connect.ts';
import { readInput } from './files.ts';
import { splitList } from './selection.ts';

export async function parseRegions(typed: string[] = []): Promise<string[]> {
  const regions = uniq(typed.flatMap(splitList).map(parseRegion));
  return regions.length > 0 ? regions : [await chosenRegion({})];
}

/** `KEY=VALUE`, or `KEY` for any value. A key given twice may have either value. */
export function parseTags(typed: string[] = []): TagSelector {
  const selector = new Map<string, string[]>();
  for (const pair of typed) {
    const [key = '', ...value] = pair.split('=');
    if (key === '') throw new UserError(`--tag takes KEY=VALUE or KEY, not "${pair}".`);
    selector.set(key, [...(selector.get(key) ?? []), value.length > 0 ? value.join('=') : '*']);
  }
  return Object.fromEntries(selector);
}

export function parseRate(typed: string): number {
  const rate = z.coerce.number().min(0.2).safeParse(typed);
  if (!rate.success) throw new UserError(`--rate takes reads a second, 0.2 or more, not "${typed}".`);
  return rate.data;
}

export async function findInstances(scope: Scope, ids: string[], tags: TagSelector): Promise<Instance[]> {
  if (ids.length > 0) return (await describeInstances(scope, ids)).filter((instance) => !isGone(instance));
  const instances: Instance[] = [];
  for await (const batch of instanceBatches(scope)) {
    instances.push(...batch.filter((instance) => !isGone(instance) && matchesAll(instance.tags, tags)));
  }
  return instances;
}

export async function desiredFromFile(path: string): Promise<Resolved> {
  const version = { bytes: await readInput(path), facts: { version: 'file' }, history: async () => [] };
  return { source: `file:${path}`, kind: 'file', watches: [], version };
}

/** A scan may read whatever its caller may. Only published names need to know of a deployment. */
export function scanAccess(scopes: Scope[], bucket: string | undefined): Access {
  const findBucket = async (): Promise<string> => {
    try {
      return await Promise.any(scopes.map(async (scope) => (await readDeployment(scope)).deployment.bucket));
    } catch {
      throw new UserError(
        'This is a published name, but no deployment could be read in the scanned Regions. Pass --bucket, or add its home Region.',
      );
    }
  };
  return { ownBucket: once(async () => bucket ?? findBucket()) };
}
