import {
  type Attempt,
  type Change,
  isDesired,
  type Knowledge,
  type Subject,
  type Track,
  trackOf,
} from '../model/knowledge.ts';
import { type Assessment, isDrift, type Status } from '../model/status.ts';
import { sha256 } from '../userdata/hash.ts';
import { explainFailure, explainModified, REASONS } from './words.ts';
import { type Alarm, standingAlarms } from './writes.ts';

const NO_USER_DATA = sha256(new Uint8Array());

type Verdict = Pick<Assessment, 'status' | 'reason' | 'change'> & { critical?: boolean };

/** Whether what ran is desired. Undefined when nobody can tell. */
export function ranIsDesired(track: Track): boolean | undefined {
  if (!track.ran || track.ran.evidence === 'new-root-volume') return undefined;
  return isDesired(track, track.ran.hash);
}

function failedAttempt(track: Track, now: number): Attempt | undefined {
  const { attempt } = track;
  if (!attempt || attempt.outcome === 'succeeded' || !isDesired(track, attempt.hash)) return undefined;
  return attempt.outcome === 'started' && now < attempt.deadline ? undefined : attempt;
}

function cannotTell({ problem, sourceLost, desired }: Track): Verdict | undefined {
  if (problem) return { status: 'unknown', reason: `${problem.source}: ${problem.why}` };
  if (sourceLost) return { status: 'unknown', reason: `${desired?.source}: ${REASONS.sourceLost}` };
  return undefined;
}

const changeOf = ({ write, seenAt, to }: Change): Verdict['change'] => ({
  at: write?.at ?? seenAt,
  actor: write?.actor,
  hash: to,
});

function judgeUserData(knowledge: Knowledge, alarms: Alarm[], now: number): Verdict {
  const { stored, readProblem, userData: track } = knowledge;
  if (readProblem || !stored) return { status: 'unknown', reason: readProblem ?? REASONS.notRead };
  const unknown = cannotTell(track);
  if (unknown) return unknown;
  if (!track.desired) return { status: 'unmanaged', reason: REASONS.unmanaged };

  const storedIsDesired = isDesired(track, stored.hash);
  const ran = ranIsDesired(track);
  const last = knowledge.changes.at(-1);
  const change = last && changeOf(last);

  const alarm = alarms.at(-1);
  if (alarm) {
    const reason = explainModified(knowledge, alarm.hash, true);
    return {
      status: 'modified',
      reason,
      critical: true,
      change: { at: alarm.at, actor: alarm.write?.actor, hash: alarm.hash },
    };
  }
  if (!storedIsDesired && last?.wanted === false) {
    return {
      status: 'modified',
      reason: explainModified(knowledge, last.to, last.critical),
      critical: last.critical,
      change,
    };
  }

  const failure = failedAttempt(track, now);
  if (failure) return { status: 'failed', reason: explainFailure(failure) };
  if (!storedIsDesired)
    return ran
      ? { status: 'patched', reason: REASONS.patched }
      : { status: 'outdated', reason: REASONS.outdated };
  // Clearing user data, as is done to remove a secret, leaves nothing to run.
  if (ran === false && stored.hash !== NO_USER_DATA)
    return { status: 'not-run', reason: REASONS.notRun, change };
  return { status: 'in-sync', reason: ran ? REASONS.inSync : REASONS.storedInSync };
}

function judgeScript(track: Track, now: number): Verdict {
  const unknown = cannotTell(track);
  if (unknown) return unknown;
  const failure = failedAttempt(track, now);
  if (failure) return { status: 'failed', reason: explainFailure(failure) };
  const ran = ranIsDesired(track);
  if (ran === false) return { status: 'outdated', reason: REASONS.scriptOutdated };
  return { status: 'in-sync', reason: ran ? REASONS.scriptInSync : REASONS.scriptUnknown };
}

function complete(
  verdict: Verdict,
  subject: Subject,
  knowledge: Knowledge,
  alarms: Alarm[] = [],
): Assessment {
  const { status, critical = false } = verdict;
  const track = trackOf(knowledge, subject);
  const failure = status === 'failed' ? track.attempt : undefined;
  const accepted =
    isDrift(status) &&
    track.accepted !== undefined &&
    alarms.length === 0 &&
    (failure?.at ?? 0) <= track.accepted.at;
  const decidedOn = [
    subject,
    status,
    knowledge.stored?.hash,
    track.desired?.hash,
    failure?.approvalId,
    // Not their times or actors, which CloudTrail may yet fill in.
    alarms.map(({ hash }) => hash),
    status === 'unknown' && verdict.reason,
  ];
  const fingerprint = sha256(Buffer.from(JSON.stringify(decidedOn))).slice(0, 32);
  return { ...verdict, subject, critical, accepted, fingerprint };
}

const QUIET_STATUSES: Status[] = ['patched', 'in-sync', 'unmanaged'];

/** Lower is shown first. Among equals the user data goes before the script that it fetches. */
function rank({ status, accepted }: Assessment): number {
  if (QUIET_STATUSES.includes(status)) return 2 + QUIET_STATUSES.indexOf(status);
  return accepted ? 1 : 0;
}

/** The one place where a status is decided. */
export function assess(knowledge: Knowledge, now: number): Assessment {
  const alarms = standingAlarms(knowledge);
  const userData = complete(judgeUserData(knowledge, alarms, now), 'userData', knowledge, alarms);
  if (!knowledge.script) return userData;
  const script = complete(judgeScript(knowledge.script, now), 'script', knowledge);
  return rank(script) < rank(userData) ? script : userData;
}
