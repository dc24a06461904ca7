import { sumBy, uniq } from 'es-toolkit';
import type { Cause, Outcome } from '../model/group.ts';
import type { InstanceRef } from '../model/instance.ts';
import { counted } from '../model/plural.ts';
import { isoTime } from '../model/time.ts';
import { type Alert, openMembers, totalMembers } from './alert-view.ts';

// Plain text for every destination. Titles hold only our own words; the rest may quote users' text.

export const number = (value: number): string => value.toLocaleString('en-US');

export const utcMinute = (at: number): string => `${isoTime(at).slice(0, 16).replace('T', ' ')} UTC`;

export function iconOf({ topic, critical }: Cause): string {
  if (critical) return '🚨';
  return {
    modified: '🔴',
    failed: '❌',
    outdated: '🟡',
    'not-run': '🟠',
    unknown: '❔',
    'public-ip-lost': '🔵',
  }[topic];
}

/** What happened, to how many. */
export function headline({ topic, critical }: Cause, count: number, isScript = false): string {
  const instances = counted(count, 'instance');
  const subject = isScript ? 'bootstrap script' : 'user data';
  switch (topic) {
    case 'modified':
      return `${critical ? 'Critical: user' : 'User'} data was modified on ${instances}`;
    case 'failed':
      return `The desired ${subject} failed on ${instances}`;
    case 'outdated':
      return `${isScript ? 'The bootstrap script' : 'User data'} is outdated on ${instances}`;
    case 'not-run':
      return `New ${subject} has not run on ${instances}`;
    case 'unknown':
      return `The state of ${instances} is unknown`;
    case 'public-ip-lost':
      return `Terraform may replace ${counted(count, 'stopped instance')}`;
  }
}

/** True if the headline gives the cause's only possible reason. */
export const isSelfEvident = ({ topic }: Cause): boolean => topic === 'outdated' || topic === 'not-run';

/** What the cause means for the reader, and whether it matters. */
export function consequence({ topic, critical }: Cause): string {
  if (critical) {
    return 'It can run as root at boot. If nobody expected it, treat it as a security incident. Reverting it does not close this alert. Accepting it does.';
  }
  return {
    modified: 'Check that the change was meant.',
    failed: 'It will not be tried again by itself, and what ran of it has not been undone.',
    outdated:
      'The desired version has not been applied, and will not be until it is run or the instance is replaced.',
    'not-run':
      'The desired version is stored, but user data runs only at first boot, so a restart will not apply it.',
    unknown: 'Drift could go unnoticed until this is fixed.',
    'public-ip-lost':
      'Stopping released an auto-assigned public IP, so the next plan may replace the instance. Start it before you apply, or add associate_public_ip_address to ignore_changes.',
  }[topic];
}

const OUTCOMES: Record<Outcome, string> = {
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
function outcomesOf({ members, pruned }: Alert): [Outcome, number][] {
  const counts = { ...pruned?.outcomes };
  for (const { left } of members) if (left) counts[left.outcome] = (counts[left.outcome] ?? 0) + 1;
  return (Object.entries(counts) as [Outcome, number][]).sort(([, a], [, b]) => b - a);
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

const ENDINGS: Partial<Record<Outcome, Ending>> = {
  accepted: 'Accepted',
  snoozed: 'Snoozed',
  moved: 'Superseded',
  excluded: 'Closed',
};

/** Undefined while any member is open. Resolved means that no drift is left, which does not settle a critical edit. */
export function endingOf(alert: Alert): Ending | undefined {
  if (openMembers(alert).length > 0) return undefined;
  const otherwise = alert.cause.critical ? 'Closed' : 'Resolved';
  const endings = uniq(outcomesOf(alert).map(([outcome]) => ENDINGS[outcome] ?? otherwise));
  return endings.length === 1 ? endings[0] : 'Closed';
}

export function title(alert: Alert): string {
  const ending = endingOf(alert);
  const count = ending ? totalMembers(alert) : openMembers(alert).length;
  const text = headline(alert.cause, count, alert.evidence?.subject === 'script');
  if (!ending) return text;
  const past = text
    .replace('Critical: user data was modified', 'Critical user data change')
    .replace(' is ', ' was ')
    .replace(' has ', ' had ')
    .replace('Terraform may replace', 'The risk of Terraform replacing');
  return `${ending}: ${past.charAt(0).toLowerCase()}${past.slice(1)}`;
}

/** What tells this cause from others with the same headline. */
export function causeLabel({ release, source, version, reason }: Cause): string | undefined {
  if (release) return `release ${release}`;
  if (source && source !== 'baseline')
    return version ? `${source}, version ${shortVersion(version)}` : source;
  return reason?.replace(/\.$/, '');
}

/** S3's version ids and hashes are long, and their start is enough to tell two apart. */
export const shortVersion = (version: string): string =>
  version.length > 12 ? version.slice(0, 8) : version;

export function consoleUrl({ region, instanceId }: InstanceRef): string {
  let host = `${region}.console.aws.amazon.com`;
  if (region.startsWith('us-gov-')) host = 'console.amazonaws-us-gov.com';
  if (region.startsWith('cn-')) host = 'console.amazonaws.cn';
  return `https://${host}/ec2/home?region=${region}#InstanceDetails:instanceId=${instanceId}`;
}

export function commandLine(homeRegion: string | undefined, ...words: string[]): string {
  return ['userdata-drift', ...words, ...(homeRegion ? ['--region', homeRegion] : [])].join(' ');
}
