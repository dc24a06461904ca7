import pRetry from 'p-retry';
import { describeFailure, wasThrottled } from '../aws/failures.ts';
import { readUserData } from '../aws/user-data.ts';
import type { Write } from '../model/actor.ts';
import type { Instance } from '../model/instance.ts';
import type { Knowledge } from '../model/knowledge.ts';
import type { GatherContext, Surroundings } from './check.ts';
import { CHECKS } from './index.ts';
import { observeStored } from './observe.ts';
import { addWrites, attribute } from './writes.ts';

export interface Look {
  /** Whether to read the stored user data, or go by the last read. */
  read: boolean;
  writes: Write[];
  /** Set when the look is part of a sweep. */
  sweep?: { first: boolean } | undefined;
}

async function readStored(
  knowledge: Knowledge,
  instance: Instance,
  { pace, library }: Surroundings,
): Promise<Knowledge> {
  const pacedRead = () => pace(instance).then(() => readUserData(instance));
  try {
    // The SDK's own retries are not paced, so they can all fail while other callers drain EC2's rate limit.
    const bytes = await pRetry(pacedRead, {
      retries: 1,
      minTimeout: 0,
      shouldRetry: ({ error }) => wasThrottled(error),
    });
    const hash = library.add(bytes);
    const timing = hash === knowledge.stored?.hash ? knowledge.stored.timing : await library.timingOf(hash);
    return attribute(observeStored(knowledge, { hash, timing }, instance, Date.now()));
  } catch (error) {
    return { ...knowledge, readProblem: `Reading its user data ${describeFailure(error)}.` };
  }
}

/** Reads the stored user data, which several checks need, and then lets each check add its own facts. */
export async function gather(
  previous: GatherContext['previous'],
  instance: Instance,
  look: Look,
  around: Surroundings,
): Promise<Knowledge> {
  const withWrites = addWrites(previous.knowledge, look.writes);
  let knowledge = look.read ? await readStored(withWrites, instance, around) : attribute(withWrites);
  const context = {
    ...around,
    instance,
    previous,
    now: Date.now(),
    inSweep: look.sweep !== undefined,
    inFirstSweep: look.sweep?.first === true,
  };
  for (const check of CHECKS) knowledge = await check.gather(knowledge, context);
  return knowledge;
}
