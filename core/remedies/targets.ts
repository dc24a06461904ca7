import { compact, groupBy, sortBy } from 'es-toolkit';
import { imageFacts } from '../checks/image/facts.ts';
import { teamOfRow } from '../findings/routing.ts';
import { accountKey } from '../model/accounts.ts';
import type { Config } from '../model/config.ts';
import type { InstanceRef } from '../model/instance.ts';
import { refKey, refOf } from '../model/instance.ts';
import type { Track } from '../model/knowledge.ts';
import type { Action, Target } from '../model/remedy.ts';
import { isRemedy } from '../model/remedy.ts';
import type { Row } from '../model/row.ts';
import { findingsOf, isOpenCritical } from '../model/row.ts';
import type { Scope } from '../model/scope.ts';
import { isSameScope, scopeKey, scopeOf } from '../model/scope.ts';
import { DEFINITIONS } from './definitions.ts';
import { executedAttempt, needsImage, needsRun, subjectTrack, wasCutShort } from './needs.ts';

export function teamName(config: Config, row: Row): string | undefined {
  return teamOfRow(config, row)?.name;
}

/** Names the latest attempt with its outcome, so that an approval given while a script was running does not outlive that script's failure. */
export function attemptMark(track: Track): string | undefined {
  const attempt = executedAttempt(track);
  return attempt && `${attempt.approvalId} ${attempt.outcome}`;
}

/** Names a row's open critical edit, so that an approval that saw it does not cover the next one. */
export function criticalMark(row: Row): string | undefined {
  const edit = findingsOf(row).find((finding) => finding.cause.edit && isOpenCritical(finding))?.cause.edit;
  return edit && `${row.instance.instanceId} ${edit}`;
}

export function targetOf(config: Config, row: Row): Target {
  const { imageId, instanceType, hasAutoPublicIp } = row.instance;
  const track = subjectTrack(row);
  return {
    ...refOf(row.instance),
    team: teamName(config, row),
    subject: row.assessment.subject,
    fingerprint: row.assessment.fingerprint,
    source: track.desired?.source,
    release: track.desired?.release,
    desiredHash: track.desired?.hash,
    storedHash: row.knowledge.stored?.hash,
    run: needsRun(row),
    ranHash: track.ran?.hash,
    ranFailed: wasCutShort(track) || undefined,
    lastAttempt: attemptMark(track),
    image: imageId,
    instanceType,
    hasAutoPublicIp,
  };
}

/** The template version that an Auto Scaling group is to be brought to. */
export interface GroupGoal {
  name: string;
  templateId: string;
  version: string;
}

/** The template version that the desired version comes from or, for a new image, one that holds the same. */
export function groupGoalOf(row: Row): GroupGoal {
  const { desired } = subjectTrack(row);
  const forImage = needsImage(row) && row.assessment.status === 'in-sync';
  const { templateId = '', version = '' } =
    (forImage ? imageFacts.read(row.knowledge)?.launch : desired) ?? {};
  return { name: row.instance.groupName ?? '', templateId, version };
}

/** The AMI that the goal's version would launch now. Undefined if that is not known. */
export function goalImageOf(row: Row): string | undefined {
  const { launch } = imageFacts.read(row.knowledge) ?? {};
  const { templateId, version } = groupGoalOf(row);
  return launch?.templateId === templateId && launch.version === version ? launch.imageId : undefined;
}

export function goalOf({ target }: { target: Target }): GroupGoal {
  if (!target.group) throw new Error('The target is no group');
  return target.group;
}

export const groupKey = (scope: Scope, name: string | undefined): string => `${scopeKey(scope)}#${name}`;

export const scalingGroupKey = ({ instance }: Row): string => groupKey(instance, instance.groupName);

export const targetName = ({ group, instanceId, account }: Target): string =>
  (group?.name ?? instanceId) + (account ? ` in ${account}` : '');

export function idsIn(scope: Scope, rows: Row[]): string[] {
  return rows
    .filter(({ instance }) => isSameScope(instance, scope))
    .map(({ instance }) => instance.instanceId);
}

const actsOnGroups = (action: Action): boolean => isRemedy(action) && DEFINITIONS[action].actsOn === 'group';

/** The rows of each target: one row, or the selected members of one group. */
export function rowsByTarget(action: Action, rows: Row[]): [Row, ...Row[]][] {
  if (!actsOnGroups(action)) return rows.map((row) => [row]);
  return Object.values(groupBy(rows, scalingGroupKey)) as [Row, ...Row[]][];
}

export function targetFor(config: Config, action: Action, rows: [Row, ...Row[]]): Target {
  const [first] = rows;
  if (!actsOnGroups(action)) return targetOf(config, first);
  const group = {
    ...groupGoalOf(first),
    members: rows.map(({ instance }) => instance.instanceId),
    critical: compact(rows.map(criticalMark)),
    imageOnly: rows.every(({ assessment }) => assessment.status === 'in-sync') || undefined,
  };
  return { ...targetOf(config, first), image: goalImageOf(first), group };
}

/**
 * The canary should be an instance on which the script is tried. Accounts in which the version has failed go last,
 * or one of them could halt every rollout before it reached another. The order given makes no difference.
 */
export function inRolloutOrder(rows: Row[], failedIn: string[] = []): Row[] {
  return sortBy(rows, [
    (row) => Number(failedIn.includes(accountKey(row.instance))),
    (row) => Number(!needsRun(row)),
    (row) => Number(row.instance.account !== undefined),
    (row) => refKey(row.instance),
  ]);
}

export function targetsOf(config: Config, action: Action, rows: Row[], failedIn?: string[]): Target[] {
  return rowsByTarget(action, inRolloutOrder(rows, failedIn)).map((each) => targetFor(config, action, each));
}

/** The instances that a target lists: itself, or its group's members. */
export function memberRefs(target: Target): InstanceRef[] {
  return (target.group?.members ?? [target.instanceId]).map((instanceId) => ({
    ...scopeOf(target),
    instanceId,
  }));
}

/** True if one new version would supersede every one of the targets. */
export function shareOneSource([first, ...rest]: Target[]): boolean {
  const same = (target: Target): boolean =>
    target.source === first?.source && isSameScope(target, first ?? target) && target.source !== 'baseline';
  return rest.every(same);
}
