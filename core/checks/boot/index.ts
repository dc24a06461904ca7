// Did the instance's first boot work?
import type { BootOutcome } from '../../boot/verdict.ts';
import { adviseOnBoot, describeBoot } from '../../boot/wording.ts';
import { isDesired, type Knowledge, type Subject, trackOf } from '../../model/knowledge.ts';
import type { Check, Topic, Verdict } from '../check.ts';
import { isSensitive } from '../sensitive.ts';
import { onInstances, shortHash } from '../words.ts';
import { isOfFirstBoot } from './contents.ts';
import { type BootFacts, type BootIncident, bootedContent, bootFacts, bootOf } from './facts.ts';
import { gatherBoot } from './gather.ts';

const OVERDUE = 'The first boot was still running at its deadline.';
const STAYS_OPEN = 'Terminating the instances does not close this alert at once.';
const FORGIVES = 'This content may be recommended for this image again, and rules may roll it out.';

const BOOT_ENDINGS: Partial<Record<BootOutcome, string>> = {
  failed: 'failed',
  ignored: 'ignored the user data',
  interrupted: 'was interrupted',
  running: 'has not ended',
};

function topic(is: string, was: string, consequence: string, alsoOnAccept = ''): Topic {
  return {
    icon: '💥',
    headline: (count) => `${is} ${onInstances(count)}`,
    pastHeadline: (count) => `${was} ${onInstances(count)}`,
    consequence: `${consequence} ${STAYS_OPEN}`,
    gravity: 15,
    alerts: 'at-once',
    mentions: true,
    outlivesInstance: true,
    describeAccept: () => `These boots are not reported again. A later launch's is. ${alsoOnAccept}`.trim(),
  };
}

/** One version is one alert, whatever its source has moved on to. */
function causeOf(facts: BootFacts, { release, groupName }: BootIncident): Verdict['cause'] {
  if (release) return { release };
  const { hash, subject } = bootedContent(facts);
  if (hash)
    return { source: subject === 'script' ? 'bootstrap script' : 'user data', version: shortHash(hash) };
  return { source: groupName && `group:${groupName}` };
}

function describeVersion(facts: BootFacts, { release }: BootIncident): string {
  const { hash } = bootedContent(facts);
  if (!hash) return 'What it was launched with is not known.';
  return `It was launched with ${release ? `release ${release}` : `version ${shortHash(hash)}`}.`;
}

function judgeFirstBoot(knowledge: Knowledge): Verdict | undefined {
  const facts = bootFacts.read(knowledge);
  if (!facts?.verdict || !facts.incident || facts.incident.fixedBy) return undefined;
  const { verdict, incident, overdue } = facts;
  const lint = isSensitive(knowledge) ? undefined : incident.lint;
  const version = describeVersion(facts, incident);
  const sentences = overdue
    ? [OVERDUE, version, lint]
    : [describeBoot(verdict), version, lint, adviseOnBoot(verdict)];
  return {
    status: `boot-${overdue ? 'overdue' : verdict.outcome}`,
    reason: sentences.filter(Boolean).join(' '),
    cause: causeOf(facts, incident),
    accepted: incident.accepted !== undefined,
    occurredAt: incident.foundAt,
    outlivesUntil: incident.outlivesUntil,
  };
}

/**
 * What to say in place of "the desired version has run", if the only evidence for that is a first boot that went
 * wrong or has not ended. Undefined otherwise.
 */
export function reasonAfterBoot(knowledge: Knowledge, subject: Subject): string | undefined {
  const track = trackOf(knowledge, subject);
  const { ran, desired } = track;
  if (!isOfFirstBoot(ran) || !isDesired(track, ran?.hash) || desired?.kind === 'baseline') return undefined;
  const { outcome, overdue } = bootOf(knowledge);
  const ending = BOOT_ENDINGS[outcome] ?? (overdue ? 'was not seen to end' : undefined);
  const version = subject === 'script' ? 'the desired version of its script' : 'the desired version';
  return ending && `It was launched with ${version}, but its first boot ${ending}.`;
}

export const boot: Check = {
  name: 'boot',
  topics: {
    'boot-failed': topic(
      'The first boot failed',
      'the first boot failed',
      'The instances may pass their health checks all the same.',
      FORGIVES,
    ),
    'boot-ignored': topic(
      'User data was ignored at first boot',
      'user data was ignored at first boot',
      'The boot went on without it, so the instances may look healthy.',
      FORGIVES,
    ),
    'boot-interrupted': topic(
      'The first boot was interrupted',
      'the first boot was interrupted',
      'The next boot does not run the rest of the user data.',
    ),
    'boot-overdue': topic(
      'The first boot is overdue',
      'the first boot was overdue',
      'A script may be hanging. If these boots are meant to take so long, raise bootDeadlineMinutes.',
    ),
  },
  gather: gatherBoot,
  judge: judgeFirstBoot,
  accept(knowledge, _verdict, accepted) {
    const facts = bootFacts.read(knowledge);
    if (!facts?.incident) return knowledge;
    return bootFacts.write(knowledge, { ...facts, incident: { ...facts.incident, accepted } });
  },
};
