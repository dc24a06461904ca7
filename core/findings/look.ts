import type { Surroundings } from '../checks/check.ts';
import { gather, type Look } from '../checks/gather.ts';
import { judgeImage } from '../checks/image/index.ts';
import { createLibrary } from '../checks/library.ts';
import { createResolver } from '../desired/resolver.ts';
import { sharingFor } from '../desired/shares.ts';
import { IMAGE_OUTDATED } from '../model/image.ts';
import { type Instance, isGone } from '../model/instance.ts';
import { noKnowledge } from '../model/knowledge.ts';
import { findingsOf, hasOpenCriticalEdit, type Row } from '../model/row.ts';
import type { Scope } from '../model/scope.ts';
import { createSharedReads } from '../model/shared-reads.ts';
import { MINUTE } from '../model/time.ts';
import { loadContent } from '../store/contents.ts';
import type { Service } from '../store/service.ts';
import { isWatched } from '../store/service.ts';
import { paceOf } from './pacing.ts';
import { type Occasion, reconcile } from './reconcile.ts';
import { isIncluded, tagsThatMatter } from './routing.ts';

/** For this long after its launch, an instance may be missing from a description. */
const DESCRIBE_LAG = 5 * MINUTE;

export function surroundingsOf(
  { deployment, config }: Service,
  scope: Scope,
  instances: Instance[],
): Surroundings {
  return {
    config,
    batch: instances.filter((instance) => !isGone(instance)),
    shared: createSharedReads(),
    resolver: createResolver(scope, {
      ...config.sources,
      readsBindings: true,
      ownBucket: async () => deployment.bucket,
      readsAsHome: () => true,
      sharing: config.organization && sharingFor(config.organization.shares, deployment.bucket, scope),
    }),
    library: createLibrary((hash) => loadContent(deployment, hash)),
    pace: paceOf(config),
    keepsBaseline: true,
  };
}

/** Whoever made a critical edit must not be able to close it with a tag that excludes the instance. */
export const staysWatched = (row: Row | undefined): boolean =>
  row !== undefined && !row.ended && hasOpenCriticalEdit(row);

/** Why an instance is not to be checked, or undefined if it is. `instance` is absent when EC2 does not list it. */
export function endingOf(
  service: Service,
  before: Row | undefined,
  instance: Instance | undefined,
  now: number,
): 'terminated' | 'excluded' | 'not-listed-yet' | undefined {
  if (before && !isWatched(service, before.instance)) return 'excluded';
  if (!instance)
    return before && now - before.instance.launchTime > DESCRIBE_LAG ? 'terminated' : 'not-listed-yet';
  if (isGone(instance)) return 'terminated';
  return isIncluded(service.config, instance.tags) || staysWatched(before) ? undefined : 'excluded';
}

/** True once a row has ended and has no finding left. An older release ends rows without their companion's findings. */
export const hasEndedAs = (row: Row, ending: string): boolean =>
  row.ended?.as === ending && findingsOf(row).length === 0;

/** Runs the checks on one instance, and returns its row as it should now be. Writes nothing. */
export async function lookAt(
  service: Service,
  before: Row | undefined,
  instance: Instance,
  look: Look & Pick<Occasion, 'sweep'>,
  around: Surroundings,
): Promise<Row> {
  const { config } = service;
  const knowledge = await gather(before ?? { knowledge: noKnowledge() }, instance, look, around);
  const { desired, matches } = knowledge.userData;
  const lagging =
    (desired?.kind === 'group' && knowledge.stored && matches[knowledge.stored.hash] === false) ||
    judgeImage(knowledge)?.status === IMAGE_OUTDATED;
  const refreshing =
    lagging && instance.groupName !== undefined && (await around.resolver.isRefreshing(instance.groupName));
  const draft = {
    version: 0,
    findings: {},
    ...before,
    instance: { ...instance, tags: tagsThatMatter(config, instance.tags) },
    knowledge,
    refreshing: refreshing || undefined,
    ended: undefined,
  };
  const freshRead = look.read && !knowledge.readProblem;
  return reconcile(draft, before, { config, now: Date.now(), freshRead, sweep: look.sweep });
}
