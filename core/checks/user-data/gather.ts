import { type Bound, findBinding, stillDesired } from '../../desired/bindings.ts';
import { explainProblem } from '../../desired/problem.ts';
import type { Resolution } from '../../desired/resolver.ts';
import {
  boundSourceOf,
  type Desired,
  isBoundSource,
  type Knowledge,
  type Track,
} from '../../model/knowledge.ts';
import { TAGS } from '../../model/tags.ts';
import type { GatherContext } from '../check.ts';
import { withRan } from '../ran.ts';
import { withSensitivity } from '../sensitive.ts';
import { compareWith, desiredOf, withBindingLost, withProblem, withSourceLost } from '../track.ts';
import { baselineAsDesired, withBaseline } from './baseline.ts';

/** The instance's tag, else its group's launch template. These win over a binding. */
async function ownSource({ instance, resolver, override }: GatherContext): Promise<Resolution | undefined> {
  const tag = instance.tags[TAGS.desired];
  return override?.(instance) ?? (tag === undefined ? resolver.fromGroup(instance) : resolver.fromTag(tag));
}

async function bindingOf({
  instance,
  resolver,
  previous,
}: GatherContext): Promise<Bound | Resolution | undefined> {
  return findBinding(
    await resolver.bindings(),
    instance.instanceId,
    boundSourceOf(previous.knowledge.userData),
  );
}

/** The instance's source: its tag, its group's launch template or its binding. Undefined if it has none. */
export async function resolveSource(context: GatherContext): Promise<Resolution | undefined> {
  const found = (await ownSource(context)) ?? (await bindingOf(context));
  return found && 'binding' in found ? context.resolver.fromBinding(found) : found;
}

/** Whether the instance has lost its tag or left its group. Falling back in silence would let anyone hide drift that way. */
function hasLostOwnSource(
  { desired }: Track,
  own: Resolution | undefined,
  { instance }: GatherContext,
): boolean {
  if (!desired || desired.kind === 'baseline' || isBoundSource(desired.source)) return false;
  return desired.kind === 'group' ? !own : !(TAGS.desired in instance.tags);
}

async function followSource(
  knowledge: Knowledge,
  own: Resolution | undefined,
  context: GatherContext,
): Promise<Track> {
  const { resolver, library } = context;
  const { userData: track, baseline, stored } = knowledge;
  if (hasLostOwnSource(track, own, context)) return withSourceLost(track);
  const found = own ?? (await bindingOf(context));
  const wasBoundTo = boundSourceOf(track);
  if (!found && wasBoundTo) return withBindingLost(track, wasBoundTo);

  const moveTo = async (
    origin: Pick<Resolution, 'source' | 'watches'>,
    desired: Desired | Promise<Desired>,
  ) => {
    try {
      return { ...(await compareWith(await desired, track, stored?.hash, library)), watches: origin.watches };
    } catch (error) {
      return withProblem(track, origin, explainProblem(error));
    }
  };
  if (!found) {
    if (!baseline) return { ...track, watches: [], problem: undefined };
    return moveTo({ source: 'baseline', watches: [] }, baselineAsDesired(baseline));
  }
  const unchanged = 'binding' in found && stillDesired(found, track.desired);
  if (unchanged) return moveTo(found, unchanged);
  const resolution = 'binding' in found ? await resolver.fromBinding(found) : found;
  if ('problem' in resolution) return withProblem(track, resolution, resolution.problem);
  return moveTo(resolution, desiredOf(resolution, track.desired, library));
}

export async function gatherUserData(before: Knowledge, context: GatherContext): Promise<Knowledge> {
  const { instance, resolver } = context;
  // After a failed read, what is stored may be out of date, and nothing may be inferred from it.
  const inferred = before.readProblem ? before : withRan(before, instance, context.now);
  const knowledge = context.keepsBaseline ? withBaseline(inferred) : inferred;
  const own = await ownSource(context);
  // An override changes what the instance is compared with, and not where its user data came from.
  const [userData, script] = await Promise.all(
    [instance.tags[TAGS.desired], instance.tags[TAGS.script]].map((tag) =>
      tag === undefined ? undefined : resolver.fromTag(tag),
    ),
  );
  const followed = { ...knowledge, userData: await followSource(knowledge, own, context) };
  return withSensitivity(followed, { userData: userData ?? own, script }, context);
}
