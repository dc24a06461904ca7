// What the user data check and the script check share: each compares a track with its desired version.
import type { Resolution, Resolved } from '../desired/resolver.ts';
import {
  type Attempt,
  type Desired,
  isDesired,
  type Knowledge,
  type Subject,
  type Track,
  trackOf,
} from '../model/knowledge.ts';
import { COMPARISON_VERSION } from '../userdata/likeness.ts';
import type { Sides, Verdict } from './check.ts';
import type { Library } from './library.ts';
import { BINDING_LOST, explainFailure, SOURCE_LOST } from './words.ts';

export type { Resolved };

export async function desiredOf(
  { source, kind, version }: Resolved,
  known: Desired | undefined,
  library: Library,
): Promise<Desired> {
  const desired: Desired = { source, kind, hash: library.add(version.bytes), ...version.facts };
  if (known?.source === source && known.version === desired.version && known.hash === desired.hash)
    return { ...known, terraform: desired.terraform };
  // The author is only for show, so failing to find one changes no status.
  const author = await version.author?.().catch(() => undefined);
  return { ...desired, publishedBy: author ?? desired.publishedBy };
}

/** Moves a track to `desired`, and compares that with each content that its status depends on. */
export async function compareWith(
  desired: Desired,
  track: Track,
  stored: string | undefined,
  library: Library,
): Promise<Track> {
  const earlier = track.desired?.hash === desired.hash ? track.matches : {};
  const matches: Track['matches'] = {};
  for (const hash of [stored, track.ran?.hash, track.attempt?.hash]) {
    if (!hash || hash === desired.hash) continue;
    // Newer rules may tell apart what older ones called equivalent.
    const stale = earlier[hash] && track.comparisonVersion !== COMPARISON_VERSION;
    matches[hash] = (stale ? undefined : earlier[hash]) ?? (await library.same(desired.hash, hash));
  }
  // Gzip with a new timestamp is no new version, and must not hand an accepted finding back to the rules.
  const { accepted } = track;
  const stillAccepted =
    accepted?.desired !== undefined &&
    accepted.stored === stored &&
    (await library.same(accepted.desired, desired.hash));
  return {
    ...track,
    desired,
    matches,
    comparisonVersion: Object.values(matches).includes(true) ? COMPARISON_VERSION : undefined,
    accepted: stillAccepted ? { ...accepted, desired: desired.hash } : undefined,
    problem: undefined,
    sourceLost: undefined,
  };
}

export function withProblem(
  track: Track,
  { source, watches }: Pick<Resolution, 'source' | 'watches'>,
  why: string,
): Track {
  return { ...track, watches, problem: { source, why }, sourceLost: undefined };
}

export function withSourceLost(track: Track): Track {
  return { ...track, watches: [], problem: undefined, sourceLost: true };
}

/** The problem keeps the source's name, which a binding that never gave a version has left nowhere else. */
export function withBindingLost(track: Track, source: string): Track {
  return { ...withSourceLost(track), problem: { source, why: BINDING_LOST } };
}

/** The inputs of a fingerprint, as format 1 has them. Buttons in Slack depend on their order. */
export function fingerprintInputs(
  knowledge: Knowledge,
  subject: Subject,
  status: string,
  more: { failedApproval?: string; criticalEdits?: (string | undefined)[]; unknownReason?: string } = {},
): unknown[] {
  const { failedApproval, criticalEdits = [], unknownReason = false } = more;
  const { desired } = trackOf(knowledge, subject);
  return [
    subject,
    status,
    knowledge.stored?.hash,
    desired?.hash,
    failedApproval,
    criticalEdits,
    unknownReason,
  ];
}

/** A release, where there is one, spans the sources that were published together. */
export function versionCause({ desired }: Track): Verdict['cause'] {
  const { release, source, version } = desired ?? {};
  return release ? { release } : { source, version };
}

/** Why the desired version cannot be read. `why` leaves the source out, so that like failures share an alert. */
export function sourceProblem({ problem, sourceLost, desired }: Track) {
  const { source, why } = problem ?? { source: desired?.source, why: SOURCE_LOST };
  return problem || sourceLost ? { reason: `${source}: ${why}`, why } : undefined;
}

export function unknownVerdict(
  knowledge: Knowledge,
  subject: Subject,
  { reason, why }: { reason: string; why: string },
  criticalEdits: (string | undefined)[] = [],
): Verdict {
  const decidedOn = fingerprintInputs(knowledge, subject, 'unknown', {
    criticalEdits,
    unknownReason: reason,
  });
  return { status: 'unknown', reason, cause: { reason: why }, decidedOn };
}

/** What last ran against what a run would apply. Failing that, what is stored against what would be. */
function sidesOf(knowledge: Knowledge, subject: Subject): Sides | undefined {
  const track = trackOf(knowledge, subject);
  const stored = subject === 'userData' ? knowledge.stored?.hash : undefined;
  const hash = [track.ran?.hash, stored].find((each) => each && !isDesired(track, each));
  if (!track.desired || !hash) return undefined;
  return {
    from: { hash, is: hash === stored ? 'stored' : 'ran' },
    to: { hash: track.desired.hash, is: 'desired' },
  };
}

/** The verdict on a track whose desired version could be read. */
export function trackVerdict(
  knowledge: Knowledge,
  subject: Subject,
  status: string,
  reason: string,
): Verdict {
  const track = trackOf(knowledge, subject);
  const isFine = status === 'in-sync' || status === 'unmanaged';
  return {
    status,
    reason,
    accepted: !isFine && status !== 'patched' && track.accepted !== undefined,
    cause: versionCause(track),
    sides: isFine ? undefined : sidesOf(knowledge, subject),
    decidedOn: fingerprintInputs(knowledge, subject, status),
  };
}

function failedAttempt(track: Track, now: number): Attempt | undefined {
  const { attempt } = track;
  if (!attempt || attempt.outcome === 'succeeded' || !isDesired(track, attempt.hash)) return undefined;
  return attempt.outcome === 'started' && now < attempt.deadline ? undefined : attempt;
}

/** Undefined unless our latest run of the desired version failed, or never reported. */
export function failedVerdict(knowledge: Knowledge, subject: Subject, now: number): Verdict | undefined {
  const track = trackOf(knowledge, subject);
  const failure = failedAttempt(track, now);
  if (!failure) return undefined;
  return {
    ...trackVerdict(knowledge, subject, 'failed', explainFailure(failure)),
    accepted: track.accepted !== undefined && failure.at <= track.accepted.at,
    occurredAt: failure.at,
    decidedOn: fingerprintInputs(knowledge, subject, 'failed', { failedApproval: failure.approvalId }),
  };
}
