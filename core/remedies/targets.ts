import { groupBy, sortBy } from 'es-toolkit';
import { OTHER_TEAM, SUPERSEDED } from '../approvals/words.ts';
import { teamOf } from '../findings/routing.ts';
import type { Config } from '../model/config.ts';
import type { InstanceRef } from '../model/instance.ts';
import { refKey, refOf } from '../model/instance.ts';
import { type Track, trackOf } from '../model/knowledge.ts';
import type { Action, Target } from '../model/remedy.ts';
import type { Row } from '../model/row.ts';
import { isSameScope, scopeKey, scopeOf } from '../model/scope.ts';
import { executedAttempt, needsRun, subjectTrack, wasCutShort } from './needs.ts';

export function teamName(config: Config, row: Row): string | undefined {
  return teamOf(config, row.instance.tags)?.name;
}

/** With its outcome, so that an approval given while a script was running does not outlive that script's failure. */
function attemptMark(track: Track): string | undefined {
  const attempt = executedAttempt(track);
  return attempt && `${attempt.approvalId} ${attempt.outcome}`;
}

export function targetOf(config: Config, row: Row): Target {
  const { instanceType, hasAutoPublicIp } = row.instance;
  const track = subjectTrack(row);
  return {
    ...refOf(row.instance),
    team: teamName(config, row),
    subject: row.assessment.subject,
    fingerprint: row.assessment.fingerprint,
    source: track.desired?.source,
    desiredHash: track.desired?.hash,
    storedHash: row.knowledge.stored?.hash,
    run: needsRun(row),
    ranHash: track.ran?.hash,
    ranFailed: wasCutShort(track) || undefined,
    lastAttempt: attemptMark(track),
    instanceType,
    hasAutoPublicIp,
  };
}

/** The template version that an Auto Scaling group is to be brought to. */
export interface RefreshGoal {
  name: string;
  templateId: string;
  version: string;
}

export function refreshGoalOf(row: Row): RefreshGoal {
  const { templateId = '', version = '' } = subjectTrack(row).desired ?? {};
  return { name: row.instance.groupName ?? '', templateId, version };
}

export const groupKey = ({ instance }: Row): string => `${scopeKey(instance)}#${instance.groupName}`;

export function byScalingGroup(rows: Row[]): [Row, ...Row[]][] {
  return Object.values(groupBy(rows, groupKey)) as [Row, ...Row[]][];
}

function groupTarget(config: Config, members: [Row, ...Row[]]): Target {
  const [first] = members;
  const ids = members.map(({ instance }) => instance.instanceId);
  return { ...targetOf(config, first), group: { ...refreshGoalOf(first), members: ids } };
}

/** The canary should be an instance on which the script is tried. The order given makes no difference. */
export function inRolloutOrder(rows: Row[]): Row[] {
  return sortBy(rows, [(row) => (needsRun(row) ? 0 : 1), (row) => refKey(row.instance)]);
}

export function targetsOf(config: Config, action: Action, rows: Row[]): Target[] {
  const ordered = inRolloutOrder(rows);
  if (action === 'refresh') return byScalingGroup(ordered).map((members) => groupTarget(config, members));
  return ordered.map((row) => targetOf(config, row));
}

/** The target's source has a version other than the one that was approved. */
export function isSuperseded(target: Target, row: Row): boolean {
  const { desired } = trackOf(row.knowledge, target.subject);
  return desired !== undefined && desired.source === target.source && desired.hash !== target.desiredHash;
}

/** Why the row no longer holds the content that the approver saw. */
export function contentChange(target: Target, row: Row): string | undefined {
  if (isSuperseded(target, row)) return SUPERSEDED;
  const { desired } = trackOf(row.knowledge, target.subject);
  if (desired?.hash !== target.desiredHash) return 'It follows another desired version now.';
  if (row.knowledge.stored?.hash !== target.storedHash) return 'Its user data has been changed since.';
  return undefined;
}

/** Why the row is no longer what the approver saw. `approvalId`'s own attempt is no change. */
export function changeSince(
  config: Config,
  target: Target,
  row: Row,
  approvalId: string,
): string | undefined {
  const change = contentChange(target, row);
  if (change) return change;
  const track = trackOf(row.knowledge, target.subject);
  if (track.attempt?.approvalId !== approvalId && attemptMark(track) !== target.lastAttempt) {
    return 'Another approval has run a script on it since.';
  }
  return teamName(config, row) === target.team ? undefined : OTHER_TEAM;
}

/** The instances that a target lists: itself, or its group's members. */
export function memberRefs(target: Target): InstanceRef[] {
  return (target.group?.members ?? [target.instanceId]).map((instanceId) => ({
    ...scopeOf(target),
    instanceId,
  }));
}

/** One new version supersedes every one of them. */
export function shareOneSource([first, ...rest]: Target[]): boolean {
  const same = (target: Target): boolean =>
    target.source === first?.source && isSameScope(target, first ?? target) && target.source !== 'baseline';
  return rest.every(same);
}
