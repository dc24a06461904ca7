import pRetry from 'p-retry';
import { describeFailure, wasThrottled } from '../aws/failures.ts';
import type { Pace } from '../aws/pace.ts';
import { readUserData } from '../aws/user-data.ts';
import { explainProblem, type Resolution, type Resolver } from '../desired/resolver.ts';
import type { Write } from '../model/actor.ts';
import type { Instance } from '../model/instance.ts';
import { emptyTrack, type Knowledge, type Track } from '../model/knowledge.ts';
import { TAGS } from '../model/tags.ts';
import { baselineAsDesired, withBaseline } from './baseline.ts';
import type { Library } from './library.ts';
import { observeStored } from './observe.ts';
import { forgetReplacedDisk, withRan } from './ran.ts';
import { compareWith, desiredOf, judgeChanges, type Resolved, scriptAtBoot } from './track.ts';
import { addWrites, attribute } from './writes.ts';

/** What a batch of checks in one Region shares. */
export interface Surroundings {
  resolver: Resolver;
  library: Library;
  pace: Pace;
  /** Without a deployment nothing is remembered, so there is no baseline. */
  keepsBaseline: boolean;
  /** Takes the place of every instance's own source. */
  override?: Resolved;
}

export interface Look {
  /** Whether to read the stored user data, or go by the last read. */
  read: boolean;
  writes: Write[];
}

async function readStored(
  knowledge: Knowledge,
  instance: Instance,
  { pace, library }: Surroundings,
): Promise<Knowledge> {
  const readInTurn = () => pace(instance).then(() => readUserData(instance));
  try {
    // The SDK's own retries take no turn, so they leave no room for a bucket that others have drained.
    const bytes = await pRetry(readInTurn, {
      retries: 1,
      minTimeout: 0,
      shouldRetry: ({ error }) => wasThrottled(error),
    });
    const hash = library.add(bytes);
    const timing = hash === knowledge.stored?.hash ? knowledge.stored.timing : await library.timingOf(hash);
    return observeStored(knowledge, { hash, timing }, instance, Date.now());
  } catch (error) {
    return { ...knowledge, readProblem: `Reading its user data ${describeFailure(error)}.` };
  }
}

function unresolved(
  track: Track,
  { source, watches }: Pick<Resolution, 'source' | 'watches'>,
  why: string,
): Track {
  return { ...track, watches, problem: { source, why }, sourceLost: undefined };
}

function withoutSource(track: Track): Track {
  return { ...track, watches: [], problem: undefined, sourceLost: true };
}

async function gatherUserData(
  knowledge: Knowledge,
  instance: Instance,
  around: Surroundings,
): Promise<Knowledge> {
  const { resolver, library, override } = around;
  const { userData: track, baseline, stored } = knowledge;
  const tag = instance.tags[TAGS.desired];
  const resolution =
    override ?? (await (tag === undefined ? resolver.fromGroup(instance) : resolver.fromTag(tag)));

  // Falling back to the next source in silence would let anyone hide drift by deleting a tag.
  const had = track.desired?.kind ?? 'baseline';
  const lost = had === 'group' ? !resolution : had !== 'baseline' && tag === undefined;
  if (lost) return { ...knowledge, userData: withoutSource(track) };
  if (resolution && 'problem' in resolution) {
    return { ...knowledge, userData: unresolved(track, resolution, resolution.problem) };
  }

  const origin = resolution ?? { source: 'baseline', watches: [] };
  try {
    const desired = resolution
      ? await desiredOf(resolution, track.desired, library)
      : baseline && baselineAsDesired(baseline);
    if (!desired) return { ...knowledge, userData: { ...track, watches: [], problem: undefined } };
    return {
      ...knowledge,
      changes: await judgeChanges(
        knowledge,
        desired,
        resolution?.version.history ?? (async () => []),
        library,
      ),
      userData: { ...(await compareWith(desired, track, stored?.hash, library)), watches: origin.watches },
    };
  } catch (error) {
    return { ...knowledge, userData: unresolved(track, origin, explainProblem(error)) };
  }
}

async function gatherScript(
  before: Track | undefined,
  instance: Instance,
  { resolver, library }: Surroundings,
): Promise<Track | undefined> {
  const tag = instance.tags[TAGS.script];
  if (tag === undefined) return before?.desired && withoutSource(before);
  const track = forgetReplacedDisk(before ?? emptyTrack(), instance);
  const resolution = await resolver.fromTag(tag);
  if ('problem' in resolution) return unresolved(track, resolution, resolution.problem);
  try {
    const desired = await desiredOf(resolution, track.desired, library);
    const ran = track.ran ?? (await scriptAtBoot(resolution.version, instance, library));
    return {
      ...(await compareWith(desired, { ...track, ran }, undefined, library)),
      watches: resolution.watches,
    };
  } catch (error) {
    return unresolved(track, resolution, explainProblem(error));
  }
}

/** Adds today's facts to what was known. A read that fails is recorded as a fact, never thrown. */
export async function gather(
  before: Knowledge,
  instance: Instance,
  look: Look,
  around: Surroundings,
): Promise<Knowledge> {
  const told = addWrites(before, look.writes);
  const read = look.read ? await readStored(told, instance, around) : told;
  // After a failed read, what is stored may be out of date, and nothing may be inferred from it.
  const inferred = read.readProblem ? read : withRan(attribute(read), instance);
  const knowledge = await gatherUserData(
    around.keepsBaseline ? withBaseline(inferred) : inferred,
    instance,
    around,
  );
  return { ...knowledge, script: await gatherScript(before.script, instance, around) };
}
