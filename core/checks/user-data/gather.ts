import { explainProblem } from '../../desired/problem.ts';
import type { Resolution } from '../../desired/resolver.ts';
import type { Knowledge, Track } from '../../model/knowledge.ts';
import { TAGS } from '../../model/tags.ts';
import type { GatherContext } from '../check.ts';
import { withRan } from '../ran.ts';
import { compareWith, desiredOf, withProblem, withSourceLost } from '../track.ts';
import { baselineAsDesired, withBaseline } from './baseline.ts';

/** The instance's source: its tag, else its group's launch template. Undefined if it has neither. */
export async function resolveSource(context: GatherContext): Promise<Resolution | undefined> {
  const { instance, resolver, override } = context;
  const tag = instance.tags[TAGS.desired];
  return override?.(instance) ?? (tag === undefined ? resolver.fromGroup(instance) : resolver.fromTag(tag));
}

async function followSource(knowledge: Knowledge, context: GatherContext): Promise<Track> {
  const { instance, library } = context;
  const { userData: track, baseline, stored } = knowledge;
  const resolution = await resolveSource(context);

  // Falling back to the next source in silence would let anyone hide drift by deleting a tag.
  const had = track.desired?.kind ?? 'baseline';
  const lost = had === 'group' ? !resolution : had !== 'baseline' && !(TAGS.desired in instance.tags);
  if (lost) return withSourceLost(track);
  if (resolution && 'problem' in resolution) return withProblem(track, resolution, resolution.problem);

  const origin = resolution ?? { source: 'baseline', watches: [] };
  try {
    const desired = resolution
      ? await desiredOf(resolution, track.desired, library)
      : baseline && baselineAsDesired(baseline);
    if (!desired) return { ...track, watches: [], problem: undefined };
    return { ...(await compareWith(desired, track, stored?.hash, library)), watches: origin.watches };
  } catch (error) {
    return withProblem(track, origin, explainProblem(error));
  }
}

export async function gatherUserData(before: Knowledge, context: GatherContext): Promise<Knowledge> {
  // After a failed read, what is stored may be out of date, and nothing may be inferred from it.
  const inferred = before.readProblem ? before : withRan(before, context.instance, context.now);
  const knowledge = context.keepsBaseline ? withBaseline(inferred) : inferred;
  return { ...knowledge, userData: await followSource(knowledge, context) };
}
