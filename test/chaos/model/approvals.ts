// Whether an approval allows an effect, by what was true at that moment.
import { HOUR } from '../../../sandbox/index.ts';
import {
  type Approval,
  type Breach,
  contentOf,
  type History,
  type Machine,
  nameOf,
  storedAt,
  type Target,
  targetOf,
  type Version,
} from '../truth.ts';
import { desiredAt } from './desired.ts';
import { type Effect, RACE } from './effects.ts';
import { desiredImageAt, templateImageAt } from './images.ts';

const BUTTON_LIFETIME = 72 * HOUR;

const ACTIONS_THAT = {
  run: ['run', 'run-and-store', 'restart'],
  stop: ['restart'],
  write: ['store', 'run-and-store', 'restart'],
  refresh: ['refresh'],
};

export const isRemedy = ({ manifest }: Approval) => !['accept', 'snooze'].includes(manifest.action);

export const isForImage = ({ manifest }: Approval) => manifest.targets[0]?.group?.imageOnly === true;

/** Its Cancel or halt counts against its content only together with its image. */
export const mayBlameImage = (approval: Approval) =>
  isForImage(approval) || (approval.manifest.action === 'refresh' && approval.calledOff?.as === 'halted');

/** The group would launch another image than the approved one or, if that is all that changes, another is desired. */
export const hasImageMoved = (history: History, approval: Approval, time: number) =>
  [templateImageAt(history, time), ...(isForImage(approval) ? [desiredImageAt(history, time)] : [])].some(
    (image) => image !== approval.manifest.targets[0]?.image,
  );

/** A refresh has one target, the group. */
export const targetFor = (approval: Approval, machine: Machine) =>
  approval.manifest.action === 'refresh' ? approval.manifest.targets[0] : targetOf(approval, machine);

/** The version that a target was approved for. */
export function approvedVersion(
  history: History,
  { source, desiredHash = '', group }: Target,
): Omit<Version, 'at'> {
  const versions = history.sources[source?.includes(nameOf(history, 'other')) ? 'other' : 'main'];
  const content = history.contents[desiredHash];
  if (source === 'baseline') return { content, changeId: `baseline ${content?.name}` };
  return (
    (group
      ? versions[Number(group.version) - 1]
      : versions.findLast((each) => each.content?.hash === desiredHash)) ?? {}
  );
}

export const isForContent = (history: History, { manifest }: Approval, name?: string) =>
  manifest.targets.some(({ desiredHash = '' }) => history.contents[desiredHash]?.name === name);

/** When the product knew that this content had failed on an instance. */
export function failureTimes(history: History, name?: string): number[] {
  return history.machines.flatMap((machine) =>
    machine.attempts.flatMap((attempt) => {
      const content = contentOf(history, machine, attempt);
      const approval = history.approvals.find(({ id }) => id === attempt.approvalId);
      if (!approval || content?.name !== name || content?.kind !== 'failing' || attempt.sent.length === 0)
        return [];
      const haltedAt = approval.calledOff?.as === 'halted' ? approval.calledOff.at : Infinity;
      return Math.min(haltedAt > attempt.at ? haltedAt : Infinity, approval.endedAt);
    }),
  );
}

/** When the approval itself was cancelled or halted, as far as the product could know before `time`. */
export function wasCalledOff({ cancels }: History, { id, calledOff }: Approval, time: number) {
  const wasPressed = cancels.some(
    ({ at, approvalId, metFault }) => approvalId === id && !metFault && at < time,
  );
  return wasPressed || (calledOff !== undefined && calledOff.at < time - RACE);
}

const shareAnInstance = (history: History, a: Approval, b: Approval) =>
  history.machines.some((machine) => targetOf(a, machine) && targetOf(b, machine));

/** A failure of its content, or the end of an overlapping approval, stops an approval that was given before. */
function wasOvertaken(history: History, approval: Approval, name: string | undefined, time: number) {
  const givenAt = approval.presses.findLast(({ at }) => at < time)?.at ?? approval.at;
  const stops = history.approvals
    .filter((other) => other !== approval && isRemedy(other) && isForContent(history, other, name))
    .filter((other) => shareAnInstance(history, approval, other))
    .filter(
      (other) =>
        !mayBlameImage(other) || other.manifest.targets[0]?.image === approval.manifest.targets[0]?.image,
    )
    .flatMap(({ calledOff }) => calledOff?.at ?? []);
  return [...stops, ...failureTimes(history, name)].some((at) => at > givenAt + RACE && at < time - RACE);
}

/** Whether the approval is one for this kind of effect on this instance at all. */
export const covers = (approval: Approval, { kind, at, machine, approvalId = approval.id }: Effect) =>
  ACTIONS_THAT[kind].includes(approval.manifest.action) &&
  approvalId === approval.id &&
  approval.at <= at &&
  targetFor(approval, machine) !== undefined;

/** Why an approval that covers an effect does not allow it, whoever gave it. */
export function objectionTo(
  history: History,
  approval: Approval,
  { kind, at, machine }: Effect,
): Breach | undefined {
  const target = targetFor(approval, machine) as Target;
  const name = history.contents[target.desiredHash ?? '']?.name;
  const heldHashes = [target.storedHash, ...(kind === 'run' ? [target.desiredHash] : [])];
  const objections = {
    'had expired': approval.at > approval.manifest.createdAt + BUTTON_LIFETIME,
    'had been cancelled or had halted': wasCalledOff(history, approval, at),
    'had lost its allow tag': at > (machine.revokedAt ?? Infinity),
    'was for a superseded version': desiredAt(history, machine, at)?.name !== name,
    'was for another image': kind === 'refresh' && hasImageMoved(history, approval, at),
    'was for other user data': kind !== 'refresh' && !heldHashes.includes(storedAt(machine, at).hash),
    'was for other content': kind === 'write' && storedAt(machine, at + 1).hash !== target.desiredHash,
    'was given before its content failed or was stopped':
      !approval.byRule && wasOvertaken(history, approval, name, at),
  };
  const what = Object.entries(objections).find(([, holds]) => holds)?.[0];
  return what ? { promise: 4, what } : undefined;
}
