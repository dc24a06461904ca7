import { baselineAsDesired } from '../checks/baseline.ts';
import { unseenWrites } from '../checks/writes.ts';
import type { InstanceRef } from '../model/instance.ts';
import { type Knowledge, type Track, trackOf } from '../model/knowledge.ts';
import type { Finding, Row } from '../model/row.ts';
import { isDrift } from '../model/status.ts';
import type { Service } from '../store/service.ts';
import { amendRow } from './amend.ts';
import { requestChecks } from './recheck.ts';

export interface Decision {
  by: string;
  /** Of the assessment that the person saw. Without it, whatever the row holds now is decided on. */
  fingerprint?: string;
}

/** Whether there is something to decide on, and it is still what the person saw. */
export function isDecidable({ assessment, ended }: Row, { fingerprint }: Decision): boolean {
  const open = isDrift(assessment.status) || assessment.status === 'unknown';
  return open && !ended && (fingerprint === undefined || fingerprint === assessment.fingerprint);
}

export function isAccepted({ assessment, findings }: Row): boolean {
  return assessment.status === 'unknown' ? findings.unknown?.quiet === 'accepted' : assessment.accepted;
}

const silence = (finding?: Finding): Finding | undefined =>
  finding && { ...finding, alert: undefined, quiet: 'accepted' };

/** What is stored, or else `hash`, becomes the baseline, and the baseline becomes desired. */
function moveBaseline(knowledge: Knowledge, now: number, hash = knowledge.stored?.hash): Knowledge {
  if (!hash) return knowledge;
  const baseline = { hash, at: now, proof: 'accepted' } as const;
  const { ran, attempt } = knowledge.userData;
  return {
    ...knowledge,
    baseline,
    userData: { desired: baselineAsDesired(baseline), watches: [], matches: {}, ran, attempt },
  };
}

/** What was stored before any edit that could not be judged for want of a source. Nobody has been shown those. */
function beforeUnjudgedEdits({ changes }: Knowledge): string | undefined {
  return changes.find(({ from, wanted }) => from !== undefined && wanted === undefined)?.from;
}

function acceptDrift({ knowledge, assessment: { subject } }: Row, by: string, now: number): Knowledge {
  const accept = (track: Track, stored?: string): Track => ({
    ...track,
    accepted: { by, at: now, stored, desired: track.desired?.hash },
  });
  if (subject === 'script') return { ...knowledge, script: accept(trackOf(knowledge, subject)) };
  const moved = knowledge.userData.desired?.kind === 'baseline' ? moveBaseline(knowledge, now) : knowledge;
  // Any other write may yet prove to have been overwritten, which the person has not been told.
  const reported = unseenWrites(moved);
  return {
    ...moved,
    changes: moved.changes.map((change) => ({ ...change, accepted: true })),
    writes: moved.writes.map((write) => (reported.includes(write) ? { ...write, accepted: true } : write)),
    userData: accept(moved.userData, moved.stored?.hash),
  };
}

function acceptRow(row: Row, by: string, now: number): Row {
  const { knowledge, findings, assessment } = row;
  if (assessment.status !== 'unknown') {
    return {
      ...row,
      knowledge: acceptDrift(row, by, now),
      findings: { ...findings, drift: silence(findings.drift) },
    };
  }
  const accepted = { ...row, findings: { ...findings, unknown: silence(findings.unknown) } };
  if (knowledge.readProblem || !trackOf(knowledge, assessment.subject).sourceLost) return accepted;
  const withoutSource =
    assessment.subject === 'script'
      ? { ...knowledge, script: undefined }
      : moveBaseline(knowledge, now, beforeUnjudgedEdits(knowledge));
  return { ...accepted, knowledge: withoutSource };
}

/** Quiets a finding until either side changes. False when there is none, or it is no longer the one decided on. */
export async function acceptFinding(
  service: Service,
  ref: InstanceRef,
  decision: Decision,
): Promise<boolean> {
  const amended = await amendRow(service, ref, (row, now) => {
    if (!isDecidable(row, decision) || row.assessment.accepted) return undefined;
    const { knowledge, assessment } = row;
    const note = {
      type: 'decision',
      summary: `Accepted as ${assessment.status}.`,
      actor: decision.by,
      storedHash: knowledge.stored?.hash,
      desiredHash: knowledge[assessment.subject]?.desired?.hash,
    } as const;
    return { row: acceptRow(row, decision.by, now), notes: [note] };
  });
  if (amended && beforeUnjudgedEdits(amended.knowledge)) await requestChecks(service, ref, [ref.instanceId]);
  return amended !== undefined;
}
