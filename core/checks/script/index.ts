// Has the desired version of the script that a thin bootstrap fetches run on the instance?
import { explainProblem } from '../../desired/problem.ts';
import { type Version, versionAt } from '../../desired/version.ts';
import { type Desired, emptyTrack, type Ran, type Track } from '../../model/knowledge.ts';
import { TAGS } from '../../model/tags.ts';
import type { Check, GatherContext } from '../check.ts';
import { forgetReplacedDisk, ranIsDesired } from '../ran.ts';
import {
  compareWith,
  desiredOf,
  failedVerdict,
  sourceProblem,
  trackVerdict,
  unknownVerdict,
  withProblem,
  withSourceLost,
} from '../track.ts';
import { trackTopics } from '../words.ts';

const REASONS = {
  outdated: 'The script that its bootstrap fetches has a version that has not run here.',
  inSync: 'The desired version of its script has run.',
  noEvidence: 'Nothing shows which version of its script ran.',
};

/** A thin bootstrap fetched whichever version was current when the instance first booted. */
async function ranAtFirstBoot(version: Version, context: GatherContext): Promise<Ran | undefined> {
  const { firstLaunchTime: at, rootVolumeId } = context.instance;
  if (at === undefined) return undefined;
  const isOlder = (version.facts.publishedAt ?? 0) <= at;
  const bytes = isOlder ? version.bytes : await versionAt(await version.history(), at)?.load();
  if (!bytes) return { evidence: 'newer-than-boot', rootVolumeId };
  return { evidence: 'version-at-boot', hash: context.library.add(bytes), at, rootVolumeId };
}

/** A replaced root volume cannot have run a version that came after we saw it boot. */
function ranBefore(next: Desired, { ran, desired }: Track, now: number): Ran | undefined {
  const hasBooted = ran?.evidence === 'new-root-volume' && (ran.at ?? now) < now;
  if (!hasBooted || !desired || desired.hash === next.hash) return ran;
  return { ...ran, evidence: 'version-at-boot', hash: desired.hash };
}

async function followScript(before: Track | undefined, context: GatherContext): Promise<Track | undefined> {
  const { instance, resolver, library, now } = context;
  const tag = instance.tags[TAGS.script];
  if (tag === undefined) return before?.desired && withSourceLost(before);
  const track = forgetReplacedDisk(before ?? emptyTrack(), instance, now);
  const resolution = await resolver.fromTag(tag);
  if ('problem' in resolution) return withProblem(track, resolution, resolution.problem);
  try {
    const desired = await desiredOf(resolution, track.desired, library);
    const ran = ranBefore(desired, track, now) ?? (await ranAtFirstBoot(resolution.version, context));
    const compared = await compareWith(desired, { ...track, ran }, undefined, library);
    return { ...compared, watches: resolution.watches };
  } catch (error) {
    return withProblem(track, resolution, explainProblem(error));
  }
}

export const script: Check = {
  name: 'script',
  subject: 'script',
  topics: trackTopics('bootstrap script', 'the bootstrap script'),

  gather: async (knowledge, context) => ({
    ...knowledge,
    script: await followScript(knowledge.script, context),
  }),

  judge(knowledge, now) {
    if (!knowledge.script) return undefined;
    const problem = sourceProblem(knowledge.script);
    if (problem) return unknownVerdict(knowledge, 'script', problem);
    const ran = ranIsDesired(knowledge.script);
    return (
      failedVerdict(knowledge, 'script', now) ??
      (ran === false
        ? trackVerdict(knowledge, 'script', 'outdated', REASONS.outdated)
        : trackVerdict(knowledge, 'script', 'in-sync', ran ? REASONS.inSync : REASONS.noEvidence))
    );
  },

  accept(knowledge, { status }, acceptance) {
    const track = knowledge.script ?? emptyTrack();
    if (status === 'unknown') return track.sourceLost ? { ...knowledge, script: undefined } : knowledge;
    return { ...knowledge, script: { ...track, accepted: { ...acceptance, desired: track.desired?.hash } } };
  },
};
