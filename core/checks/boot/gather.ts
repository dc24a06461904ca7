import type { Config } from '../../model/config.ts';
import type { Instance } from '../../model/instance.ts';
import { isDesired, type Knowledge, trackOf } from '../../model/knowledge.ts';
import { HOUR, MINUTE } from '../../model/time.ts';
import type { GatherContext } from '../check.ts';
import { isSensitive } from '../sensitive.ts';
import { followConsole, READ_INTERVAL } from './console.ts';
import { contentsAtBoot } from './contents.ts';
import { type BootFacts, type BootIncident, bootedContent, bootFacts, wentWrong } from './facts.ts';

/**
 * How long a finding stays open after it was found, although its instance is terminated. A group replaces a member
 * that fails with another that fails, and that is one incident. Other launchers get time to show that they do the same.
 */
const OUTLIVES_FOR = { member: 6 * HOUR, standalone: HOUR };

/** A terminated instance has lost the network interface that dates its first launch. */
const launchOf = ({ firstLaunchTime, launchTime }: Instance): number => firstLaunchTime ?? launchTime;

/** Whether an instance that has no row is a new launch. If its events are lost, the next sweep still finds it new. */
export function isNewLaunch(instance: Instance, config: Config, now: number, inFirstSweep: boolean): boolean {
  if (inFirstSweep) return instance.state === 'pending' && now - launchOf(instance) < 5 * MINUTE;
  return now - launchOf(instance) < HOUR + config.sweepMinutes * MINUTE;
}

function beginWatching(context: GatherContext): Omit<BootFacts, 'contents'> | undefined {
  const { instance, previous, consoles, config, now, inFirstSweep } = context;
  // Without a deployment there are no new launches, and `scan --boot` asks about every instance.
  const isWanted = !config || isNewLaunch(instance, config, now, inFirstSweep);
  if (!consoles || previous.instance || !isWanted) return undefined;
  return { launchedAt: launchOf(instance), imageId: instance.imageId, nextReadAt: now + READ_INTERVAL };
}

/** Undefined if the content cannot be loaded or is too slow to lint. The alert matters more than this part of it. */
function lintOf(facts: BootFacts, { shared, library, config }: GatherContext): Promise<string | undefined> {
  const { hash, subject } = bootedContent(facts);
  return shared(`lint ${subject} ${hash}`, async () => {
    if (!hash) return undefined;
    // Loaded on demand, since few invocations see a failed boot.
    const { describeLint } = await import('./lint.ts');
    return describeLint(await library.bytesOf(hash), subject, config?.slack.content === 'summary');
  }).catch(() => undefined);
}

/** What an alert says of the content. */
async function describeContent(
  facts: BootFacts,
  knowledge: Knowledge,
  context: GatherContext,
): Promise<Pick<BootIncident, 'release' | 'lint'>> {
  const { subject, hash } = bootedContent(facts);
  const track = trackOf(knowledge, subject);
  return {
    release: !context.instance.groupName && isDesired(track, hash) ? track.desired?.release : undefined,
    lint: isSensitive(knowledge) ? undefined : await lintOf(facts, context),
  };
}

async function incidentOf(
  before: BootFacts | undefined,
  facts: BootFacts,
  knowledge: Knowledge,
  context: GatherContext,
): Promise<BootIncident | undefined> {
  if (!wentWrong(facts)) return undefined;
  const {
    now,
    instance: { groupName },
  } = context;
  const { subject, hash } = bootedContent(facts);
  // An overdue boot that goes on to fail is news, even if the delay was accepted.
  const continued = before?.overdue === facts.overdue ? before?.incident : undefined;
  const isDescribed = before && continued && bootedContent(before).hash === hash;
  const hasRunSince = trackOf(knowledge, subject).attempt?.outcome === 'succeeded';
  return {
    foundAt: now,
    outlivesUntil: now + OUTLIVES_FOR[groupName ? 'member' : 'standalone'],
    groupName,
    ...continued,
    ...(!isDescribed && (await describeContent(facts, knowledge, context))),
    ...(hasRunSince && { fixedBy: 'run' }),
  };
}

export async function gatherBoot(knowledge: Knowledge, context: GatherContext): Promise<Knowledge> {
  const known = bootFacts.read(knowledge);
  const watched = known ?? beginWatching(context);
  if (!watched) return knowledge;
  if (known && known.nextReadAt === undefined && !known.incident) return knowledge;
  const contents = await contentsAtBoot(known?.contents, knowledge, context);
  const facts = await followConsole({ ...watched, contents }, context);
  return bootFacts.write(knowledge, {
    ...facts,
    incident: await incidentOf(known, facts, knowledge, context),
  });
}
