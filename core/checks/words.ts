import { type Attempt, isDesired, type Knowledge, type Ran, type Track } from '../model/knowledge.ts';

export const REASONS = {
  notRead: 'Its user data has not been read yet.',
  sourceLost: 'The instance has lost its source. Restore the tag, or accept it to watch it without.',
  unmanaged: 'It has no desired version: no userdata-drift:desired tag, and no Auto Scaling launch template.',
  patched: 'The desired version has run, but the instance still stores other user data.',
  outdated: 'The instance holds user data that is not the desired version.',
  notRun: 'The desired user data is stored but has not run, since user data runs only at first boot.',
  inSync: 'The desired version is stored and has run.',
  storedInSync: 'The desired version is stored.',
  scriptOutdated: 'The script that its bootstrap fetches has a version that has not run here.',
  scriptInSync: 'The desired version of its script has run.',
  scriptUnknown: 'Nothing shows which version of its script ran.',
};

export const shortHash = (hash: string): string => hash.slice(0, 12);

/** `written` is the hash of the edit, if we saw it. */
export function explainModified(
  { stored, userData }: Knowledge,
  written: string | undefined,
  critical: boolean,
): string {
  if (written === undefined) {
    return 'Its user data was written and then overwritten before we looked, so what it held, and whether that ran, is not known.';
  }
  if (written !== stored?.hash) {
    return 'Its user data was changed to content that executes at boot. It has been changed again since, but that content may have run.';
  }
  const changed = 'Its user data was changed after launch to something other than the desired version.';
  if (userData.ran?.hash === written) return `${changed} The new content has run.`;
  if (critical) {
    const executes =
      stored.timing === 'every-boot' ? 'executes' : 'has a part that executes, or may execute,';
    return `${changed} The new content ${executes} at every boot.`;
  }
  return `${changed} The new script has not run, since user data runs only at first boot.`;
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
