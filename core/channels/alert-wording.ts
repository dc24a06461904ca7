import { sumBy, uniq } from 'es-toolkit';
import type { Topic } from '../checks/check.ts';
import { topicOf } from '../checks/index.ts';
import type { Cause, LeavingReason } from '../model/alert.ts';
import { IMAGE_ID } from '../model/image.ts';
import type { InstanceRef } from '../model/instance.ts';
import { counted } from '../model/plural.ts';
import { type Alert, isNote, openMembers, totalMembers } from './alert-view.ts';
import { number } from './format.ts';

// Plain text for every destination. Titles hold only our own words; the rest may quote users' text.

/** The icon, headlines and consequence that the alert's check gives it. */
export const wordsFor = ({ cause, evidence }: Alert): Topic => topicOf(cause, evidence?.subject === 'script');

const OUTCOMES: Record<LeavingReason, string> = {
  'in-sync': 'in sync',
  patched: 'patched (ran the desired version)',
  accepted: 'accepted',
  snoozed: 'snoozed',
  terminated: 'terminated',
  excluded: 'no longer watched',
  // That finding may be in its grace period, and then has no alert to point to.
  moved: 'superseded by a different finding',
  cleared: 'cleared',
};

/** How many of the alert's instances left it in each way, commonest first. */
function outcomesOf({ members, pruned }: Alert): [LeavingReason, number][] {
  const counts = { ...pruned?.outcomes };
  for (const { left } of members) if (left) counts[left.outcome] = (counts[left.outcome] ?? 0) + 1;
  return (Object.entries(counts) as [LeavingReason, number][]).sort(([, a], [, b]) => b - a);
}

/** Such as `380 patched, 2 terminated`. */
export function tally(alert: Alert): string {
  return outcomesOf(alert)
    .map(([outcome, count]) => `${number(count)} ${OUTCOMES[outcome]}`)
    .join(', ');
}

/** Terminating an instance closes its critical finding, but answers nothing about it. */
export function unreviewedWarning(alert: Alert): string | undefined {
  const gone = outcomesOf(alert).filter(([outcome]) => outcome === 'terminated' || outcome === 'excluded');
  if (!alert.cause.critical || gone.length === 0) return undefined;
  const instances = counted(
    sumBy(gone, ([, count]) => count),
    'instance',
  );
  return `Nobody accepted the change on ${instances}, and what it did there is not known.`;
}

type Ending = 'Resolved' | 'Accepted' | 'Snoozed' | 'Superseded' | 'Closed';

const ENDINGS: Partial<Record<LeavingReason, Ending>> = {
  accepted: 'Accepted',
  snoozed: 'Snoozed',
  moved: 'Superseded',
  excluded: 'Closed',
};

/** Undefined while any member is open. Resolved means that no drift is left, which does not settle a critical edit. */
export function endingOf(alert: Alert): Ending | undefined {
  if (openMembers(alert).length > 0) return undefined;
  // A topic that is only a note has an alert only if an older release opened one, and it closes with nothing fixed.
  const otherwise = alert.cause.critical || isNote(alert.cause) ? 'Closed' : 'Resolved';
  const endingFor = (outcome: LeavingReason): Ending =>
    outcome === 'terminated' && topicOf(alert.cause).outlivesInstance
      ? 'Closed'
      : (ENDINGS[outcome] ?? otherwise);
  const endings = uniq(outcomesOf(alert).map(([outcome]) => endingFor(outcome)));
  return endings.length === 1 ? endings[0] : 'Closed';
}

export function title(alert: Alert): string {
  const ending = endingOf(alert);
  const words = wordsFor(alert);
  return ending
    ? `${ending}: ${words.pastHeadline(totalMembers(alert))}`
    : words.headline(openMembers(alert).length);
}

/** What tells this cause from others with the same headline. */
export function causeLabel({ release, source, version, reason }: Cause): string | undefined {
  if (release) return `release ${release}`;
  if (source && source !== 'baseline')
    return version && version !== source ? `${source}, version ${shortVersion(version)}` : source;
  return reason?.replace(/\.$/, '');
}

/** S3's version ids and hashes are long, and their start is enough to tell two apart. */
export const shortVersion = (version: string): string =>
  version.length > 12 && !IMAGE_ID.test(version) ? version.slice(0, 8) : version;

export function consoleUrl({ region, instanceId }: InstanceRef): string {
  let host = `${region}.console.aws.amazon.com`;
  if (region.startsWith('us-gov-')) host = 'console.amazonaws-us-gov.com';
  if (region.startsWith('cn-')) host = 'console.amazonaws.cn';
  return `https://${host}/ec2/home?region=${region}#InstanceDetails:instanceId=${instanceId}`;
}
