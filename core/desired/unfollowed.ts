// What was compared with code, and what was published to no effect.
import { s3 } from '../aws/s3.ts';
import { BUCKET_PREFIXES, type Deployment } from '../model/deployment.ts';
import { BOUND_PREFIX, type Knowledge } from '../model/knowledge.ts';
import { counted, firstFew } from '../model/plural.ts';
import { listObjects, SETS_PREFIX } from './binding-sets.ts';
import { isPublishedName, watchKey } from './source.ts';

/** Every published name sorts after this key, and everything of the bindings before it. */
const AFTER_BINDINGS = `${BUCKET_PREFIXES.desired}/`;

const MAX_NAMED = 10;

type HomeBucket = Pick<Deployment, 'region' | 'bucket'>;

/** Everything that these instances' desired versions are read from. */
export function watchesOf(instances: { knowledge: Knowledge }[]): Set<string> {
  return new Set(
    instances.flatMap(({ knowledge }) => [
      ...knowledge.userData.watches,
      ...(knowledge.script?.watches ?? []),
    ]),
  );
}

/** The published names, and the states of `publish --terraform`, that none of these instances follows. */
export const unfollowedSources = (
  deployment: HomeBucket,
  instances: { knowledge: Knowledge }[],
): Promise<string[]> => unwatchedSources(deployment, watchesOf(instances));

export async function unwatchedSources(deployment: HomeBucket, watched: Set<string>): Promise<string[]> {
  const bucket = { name: deployment.bucket, client: s3(deployment) };
  const unwatched = async (prefix: string, after?: string) =>
    (await listObjects(bucket, prefix, after))
      .map(({ name }) => name)
      .filter((name) => !watched.has(watchKey.object(bucket.name, prefix + name)));
  const [names, sets] = await Promise.all([
    unwatched(BUCKET_PREFIXES.desired, AFTER_BINDINGS),
    unwatched(SETS_PREFIX),
  ]);
  return [...names.filter(isPublishedName), ...sets.map((name) => BOUND_PREFIX + name)];
}

export function describeUnfollowed(sources: string[]): string {
  return `Published, but followed by no instance: ${firstFew(sources, MAX_NAMED)}.`;
}

export const describeCoverage = (compared: number, total: number): string =>
  `Compared with code: ${compared.toLocaleString('en-US')} of ${counted(total, 'instance')}.`;
