import { assess } from '../checks/assess.ts';
import type { Config } from '../model/config.ts';
import type { Cause } from '../model/group.ts';
import { type Finding, isLeased, type Row } from '../model/row.ts';
import { isDrift } from '../model/status.ts';
import { MINUTE } from '../model/time.ts';
import { driftCause, groupIdOf, publicIpCause, unknownCause } from './cause.ts';

const SWEEPS_BEFORE_UNKNOWN_ALERTS = 2;

export interface Occasion {
  config: Config;
  now: number;
  /** The user data has just been read. Nothing closes otherwise. */
  freshRead: boolean;
  sweep?: { id: string; first: boolean };
}

export function graceEnd({ since }: Pick<Finding, 'since'>, { instance }: Row, { grace }: Config): number {
  return since + (instance.groupName ? grace.groupMinutes : grace.instanceMinutes) * MINUTE;
}

const isAlerting = (earlier: Finding | undefined, cause: Cause): boolean =>
  earlier?.alert?.groupId === groupIdOf(cause);

function settle(finding: Finding, earlier: Finding | undefined, now: number): Finding {
  if (finding.quiet) return finding;
  const alert = isAlerting(earlier, finding.cause)
    ? earlier?.alert
    : { groupId: groupIdOf(finding.cause), joinedAt: now };
  return { ...finding, alert };
}

function isSnoozed({ snoozed, assessment }: Row): boolean {
  const urgent = assessment.status === 'modified' || assessment.status === 'failed';
  return snoozed !== undefined && (!urgent || snoozed.fingerprint === assessment.fingerprint);
}

function whyQuiet(finding: Finding, row: Row, { config, now }: Occasion): Finding['quiet'] {
  const { status, accepted } = row.assessment;
  if (accepted) return 'accepted';
  if (isSnoozed(row)) return 'snoozed';
  if (status === 'modified' || status === 'failed') return undefined;
  if (row.instance.owner) return 'owned';
  if (isAlerting(row.findings.drift, finding.cause)) return undefined;
  if (isLeased(row, now)) return 'remedy';
  if (row.refreshing) return 'refreshing';
  return !finding.inherited && now < graceEnd(finding, row, config) ? 'grace' : undefined;
}

function driftFinding(row: Row, before: Row | undefined, occasion: Occasion): Finding | undefined {
  const { config, now, freshRead, sweep } = occasion;
  const { status, accepted } = row.assessment;
  const earlier = row.findings.drift;
  if (!isDrift(status)) return status === 'unknown' || !freshRead ? earlier : undefined;

  const passing = isLeased(row, now) && (status === 'outdated' || status === 'not-run');
  if (passing && earlier?.alert && !accepted && !isSnoozed(row)) return earlier;

  const cause = driftCause(row, status, before, config);
  // A new version does not restart the grace period, or frequent releases would keep it from ever ending.
  const continues = earlier?.cause.topic === status && (accepted || earlier.quiet !== 'accepted');
  const sameCause = earlier && groupIdOf(earlier.cause) === groupIdOf(cause);
  const inherited = sameCause ? earlier.inherited : !before && sweep?.first;
  const finding: Finding = {
    cause,
    since: continues ? earlier.since : now,
    inherited: inherited || undefined,
  };
  const quiet = whyQuiet(finding, row, occasion);
  // Once it has been held back, the first sweep's summary is gone and it needs a message of its own.
  return settle(quiet ? { ...finding, quiet, inherited: undefined } : finding, earlier, now);
}

function unknownFinding(row: Row, { config, now }: Occasion): Finding | undefined {
  if (row.assessment.status !== 'unknown') return undefined;
  const earlier = row.findings.unknown;
  const cause = unknownCause(row, config);
  const quiet = (): Finding['quiet'] => {
    if (earlier?.quiet === 'accepted' && earlier.cause.reason === cause.reason) return 'accepted';
    if (isSnoozed(row)) return 'snoozed';
    if (row.instance.owner) return 'owned';
    return (row.unknownSweeps?.length ?? 0) < SWEEPS_BEFORE_UNKNOWN_ALERTS ? 'grace' : undefined;
  };
  return settle({ cause, since: earlier?.since ?? now, quiet: quiet() }, earlier, now);
}

/** Terraform reads a stopped instance as wanting no public IP, and plans to replace it. Said once. */
function publicIpFinding(row: Row, before: Row | undefined, { config, now }: Occasion): Finding | undefined {
  const { instance, knowledge } = row;
  const earlier = row.findings.publicIp;
  if (instance.state !== 'stopping' && instance.state !== 'stopped') return undefined;
  const hasAddress = knowledge.userData.desired?.address ?? knowledge.script?.desired?.address;
  const justLost = before?.instance.hasAutoPublicIp && !instance.hasAutoPublicIp;
  if (!earlier && !(justLost && hasAddress && !row.publicIpNoted)) return undefined;
  const finding = { cause: publicIpCause(row, config), since: earlier?.since ?? now };
  const waiting = !earlier?.alert && (now < graceEnd(finding, row, config) || isLeased(row, now));
  return settle({ ...finding, quiet: waiting ? 'grace' : undefined }, earlier, now);
}

function countSweep({ assessment, unknownSweeps = [] }: Row, { sweep }: Occasion): string[] | undefined {
  if (assessment.status !== 'unknown') return undefined;
  return [...new Set(sweep ? [...unknownSweeps, sweep.id] : unknownSweeps)].slice(
    0,
    SWEEPS_BEFORE_UNKNOWN_ALERTS,
  );
}

/** Brings a row's status and findings into line with its knowledge. `before` is the row as it is stored. */
export function reconcile(draft: Omit<Row, 'assessment'>, before: Row | undefined, occasion: Occasion): Row {
  const { now } = occasion;
  const snoozed = draft.snoozed && draft.snoozed.until > now ? draft.snoozed : undefined;
  const assessed: Row = { ...draft, snoozed, assessment: assess(draft.knowledge, now) };
  if (assessed.ended) return { ...assessed, findings: {}, unknownSweeps: undefined };

  const row = { ...assessed, unknownSweeps: countSweep(assessed, occasion) };
  const findings = {
    drift: driftFinding(row, before, occasion),
    unknown: unknownFinding(row, occasion),
    publicIp: publicIpFinding(row, before, occasion),
  };
  return { ...row, findings, publicIpNoted: findings.publicIp?.alert ? true : row.publicIpNoted };
}
