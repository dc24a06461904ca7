import { upperFirst } from 'es-toolkit';
import { type Attempt, isDesired, type Knowledge, type Ran, type Track } from '../model/knowledge.ts';
import { counted } from '../model/plural.ts';
import type { Topic } from './check.ts';

/** Part of an alert's id, so a change of wording would post those alerts again. */
export const SOURCE_LOST =
  'The instance has lost its source. Restore the tag, or accept it to watch it without.';

export const BINDING_LOST =
  'The instance is live, but its Terraform state has let it go. Import it and publish again, or accept it to watch it without.';

export const shortHash = (hash: string): string => hash.slice(0, 12);

export const onInstances = (count: number): string => `on ${counted(count, 'instance')}`;

const UNTIL_CHANGED = 'No more alerts until the instance or its desired version changes.';

/** What an Accept of the stored user data does. */
export function describeStoredAccept(knowledge: Knowledge[]): string {
  const movesBaseline = knowledge.some(({ userData }) => userData.desired?.kind === 'baseline');
  return movesBaseline ? `What it holds now becomes its baseline. ${UNTIL_CHANGED}` : UNTIL_CHANGED;
}

/** The topics that user data and a bootstrap script share. `subject` is the noun as a sentence has it. */
export function trackTopics(
  noun: string,
  subject: string,
  describeAccept = (_: Knowledge[]) => UNTIL_CHANGED,
) {
  return {
    failed: {
      icon: '❌',
      headline: (count) => `The desired ${noun} failed ${onInstances(count)}`,
      pastHeadline: (count) => `the desired ${noun} failed ${onInstances(count)}`,
      consequence: 'It will not be tried again by itself, and what ran of it has not been undone.',
      gravity: 20,
      alerts: 'at-once',
      mentions: true,
      showsDesired: true,
      describeAccept,
    },
    outdated: {
      icon: '🟡',
      headline: (count) => `${upperFirst(subject)} is outdated ${onInstances(count)}`,
      pastHeadline: (count) => `${subject} was outdated ${onInstances(count)}`,
      consequence:
        'The desired version has not been applied, and will not be until it is run or the instance is replaced.',
      gravity: 40,
      alerts: 'after-grace',
      selfEvident: true,
      showsDesired: true,
      describeAccept,
    },
  } satisfies Record<string, Topic>;
}

export function explainFailure({ outcome, exitCode, reason }: Attempt): string {
  const detail = reason ? ` ${reason}` : '';
  if (outcome === 'not-started')
    return `The desired version could not be started, and none of it ran.${detail}`;
  if (outcome !== 'failed')
    return `We tried to run the desired version, and its outcome is not known.${detail}`;
  return `We ran the desired version, and it failed${exitCode === undefined ? '' : ` with exit code ${exitCode}`}.${detail}`;
}

const EVIDENCE: Record<Ran['evidence'], string> = {
  receipt: 'we ran it and hold the receipt',
  'every-boot': 'it runs at every boot, and the instance has booted with it',
  'before-change': 'the instance held it before a change that we saw',
  'first-boot': 'the instance was seen with it before any restart',
  'version-at-boot': 'it was the current version at first boot',
  cloudtrail: 'CloudTrail shows that the user data was changed after first boot',
  'newer-than-boot': 'every version that the source still has is newer than the first boot',
  'new-root-volume': 'the root volume has been replaced',
};

/** What ran and how we know, such as "the desired version: we ran it and hold the receipt". */
export function describeRan(track: Track): string {
  const { ran } = track;
  if (!ran) return 'unknown: nothing shows what it booted with';
  const evidence = EVIDENCE[ran.evidence];
  if (ran.evidence === 'new-root-volume') return `unknown: ${evidence}`;
  if (ran.hash === undefined) return `an earlier version: ${evidence}`;
  return `${isDesired(track, ran.hash) ? 'the desired version' : `version ${shortHash(ran.hash)}`}: ${evidence}`;
}
