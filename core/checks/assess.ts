import { groupBy, minBy } from 'es-toolkit';
import type { Knowledge, Subject } from '../model/knowledge.ts';
import { type Assessment, STATUSES, type Status } from '../model/status.ts';
import { sha256 } from '../userdata/hash.ts';
import { reasonAfterBoot } from './boot/index.ts';
import type { Verdict } from './check.ts';
import { CHECKS, isTopic, topicOf } from './index.ts';

export { ranIsDesired } from './ran.ts';

/** A verdict, with the check that gave it and the fingerprint that buttons carry. */
export interface Judgement extends Verdict {
  check: string;
  subject?: Subject | undefined;
  fingerprint: string;
}

/** What every check says of an instance. */
export function judgeAll(knowledge: Knowledge, now: number): Judgement[] {
  return CHECKS.flatMap(({ name, subject, judge }) => {
    const verdict = judge(knowledge, now);
    if (!verdict) return [];
    const decidedOn = verdict.decidedOn ?? [name, verdict.status, verdict.cause];
    const fingerprint = sha256(Buffer.from(JSON.stringify(decidedOn))).slice(0, 32);
    const saysItRan = subject && (verdict.status === 'in-sync' || verdict.status === 'patched');
    const reason = (saysItRan && reasonAfterBoot(knowledge, subject)) || verdict.reason;
    return [{ ...verdict, reason, check: name, subject, fingerprint }];
  });
}

/** True for a verdict that is worth recording in the history, and is no reason to alert. */
export const isNote = ({ status }: Verdict): boolean => topicOf({ topic: status }).alerts === 'never';

export const opensFinding = (verdict: Verdict): boolean => isTopic(verdict.status) && !isNote(verdict);

const precedence = ({ status }: Verdict): number => STATUSES.indexOf(status as Status);

const QUIET_STATUSES = ['patched', 'in-sync', 'unmanaged'];

/** Lower is shown first: open findings, then accepted ones, then the statuses that open none. */
function urgency({ status, accepted }: Verdict): number {
  if (QUIET_STATUSES.includes(status)) return 2 + QUIET_STATUSES.indexOf(status);
  return accepted ? 1 : 0;
}

/**
 * The verdict that gives an instance its one `status`. Remedies act on it, so a subject that cannot be read is
 * `unknown` whatever else is known of it. Among equals, the user data goes before the script that it fetches.
 */
export function leadingVerdict(verdicts: Judgement[]): Judgement {
  const bySubject = groupBy(
    verdicts.filter(({ subject }) => subject),
    ({ subject }) => String(subject),
  );
  const ofSubject = minBy(Object.values(bySubject), (alike) => Math.min(...alike.map(urgency))) ?? [];
  const leading =
    ofSubject.find(({ status }) => status === 'unknown') ??
    minBy(ofSubject, (verdict) => urgency(verdict) * STATUSES.length + precedence(verdict));
  if (!leading) throw new Error('Neither the user data check nor the edit check gave a verdict');
  return leading;
}

/** A verdict in the form in which rows store it. `fallback` is the status for a verdict that has none of `STATUSES`. */
export function asAssessment(verdict: Judgement, fallback: Status = 'unknown'): Assessment {
  const { subject = 'userData', reason, critical = false, change, fingerprint } = verdict;
  const status = STATUSES.find((known) => known === verdict.status) ?? fallback;
  // Format 1 records the Accept of an `unknown` in its finding alone.
  const accepted = verdict.accepted === true && status !== 'unknown';
  return { status, subject, reason, critical, accepted, change, fingerprint };
}

export function assess(knowledge: Knowledge, now: number): Assessment {
  return asAssessment(leadingVerdict(judgeAll(knowledge, now)));
}
