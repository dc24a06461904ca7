// Whether an accept or a snooze keeps a finding out of Slack, and away from rules.
import { mapValues } from 'es-toolkit';
import { HOUR } from '../../../sandbox/index.ts';
import {
  EITHER,
  type History,
  type Machine,
  type Possible,
  sourceAt,
  storedAt,
  type Topic,
} from '../truth.ts';
import { type Decision, decisionsOn } from './decisions.ts';
import { desiredAt } from './desired.ts';
import { hasOpenCritical, lastChange, wasSeen } from './edits.ts';
import { imageIsAccepted } from './images.ts';

const SNOOZE = 24 * HOUR;

export const isEdit = (topic?: string) => topic === 'critical' || topic === 'modified';
/** Whether a topic is about what the user data is, as opposed to its boot, its image or a failed read. */
const isAboutUserData = (topic?: Topic) => topic !== 'unknown' && topic !== 'boot' && topic !== 'image';
const isBehind = (topic?: Topic) => topic === 'outdated' || topic === 'not-run';

const anySince = ({ shownAt }: Decision, ...events: { at: number }[][]) =>
  events.flat().some(({ at }) => at > shownAt);

/** Something happened after the message was drawn, which the product may or may not have seen as a change. */
const wasStirred = ({ sources }: History, machine: Machine, decision: Decision) =>
  anySince(
    decision,
    machine.writes,
    machine.attempts,
    machine.sources,
    machine.rootReplacements,
    sources.main,
    sources.other,
  );

/** An accepted edit stays accepted, whatever is published, until the instance is edited again. */
export function editIsAccepted(history: History, machine: Machine): Possible<boolean> {
  const accept = decisionsOn(history, machine, 'accept').findLast(({ topic }) => isEdit(topic));
  const shown = history.contents[accept?.target?.storedHash ?? ''];
  const critical = hasOpenCritical(history, machine);
  if (!accept || shown?.name !== storedAt(machine).name || !critical.includes(false)) return [false];
  return anySince(accept, machine.writes) || critical.includes(true) ? EITHER : [true];
}

/** Accepted drift is quiet until either side changes. */
export function driftIsAccepted(history: History, machine: Machine): Possible<boolean> {
  const accept = decisionsOn(history, machine, 'accept').findLast(({ topic }) => isAboutUserData(topic));
  if (!accept?.target) return [false];
  const { desiredHash = '', storedHash = '' } = accept.target;
  const desired = desiredAt(history, machine);
  const movedBaseline = isEdit(accept.topic) && desired?.hash === storedHash;
  const sameDesired = movedBaseline || history.contents[desiredHash]?.name === desired?.name;
  if (!sameDesired || history.contents[storedHash]?.name !== storedAt(machine).name) return [false];
  // Publishing the same content again, in whatever bytes, is no change.
  const sources = mapValues(history.sources, (versions) =>
    versions.filter(({ content }) => content?.name !== desired?.name),
  );
  const isUnchanged =
    storedHash === storedAt(machine).hash && !wasStirred({ ...history, sources }, machine, accept);
  return isUnchanged && !isEdit(accept.topic) ? [true] : EITHER;
}

/** A snooze covers an instance for a day, but no later edit or failure, and nothing critical. */
export function isSnoozed(history: History, machine: Machine, topic: Topic, now: number): Possible<boolean> {
  const snoozesOn = (each: Machine) =>
    decisionsOn(history, each, 'snooze').filter(({ at }) => now < at + SNOOZE);
  const own = snoozesOn(machine);
  const snooze = own.findLast((each) => each.topic === topic) ?? own.at(-1);
  if (topic === 'critical') return [false];
  if (!snooze) {
    // A snooze may extend to instances of the same source that were launched after it.
    const earlier = history.machines.flatMap(snoozesOn).some(({ shownAt }) => shownAt < machine.launchedAt);
    return earlier && isBehind(topic) ? EITHER : [false];
  }
  if (topic === 'modified') {
    const change = lastChange(machine);
    if (snooze.topic !== topic || (change && change.at > snooze.at && wasSeen(machine, change)))
      return [false];
  }
  if (isBehind(topic) && isBehind(snooze.topic)) {
    const editsByPeople = machine.writes.filter(({ byProduct }) => !byProduct);
    return anySince(snooze, editsByPeople, machine.sources) ? EITHER : [true];
  }
  if (snooze.topic !== topic) return topic === 'failed' ? [false] : EITHER;
  return wasStirred(history, machine, snooze) ? EITHER : [true];
}

/** Whether a finding with this topic is accepted or snoozed. */
export function isQuiet(history: History, machine: Machine, topic: Topic, now: number): Possible<boolean> {
  const acceptOfUnknown = decisionsOn(history, machine, 'accept').findLast(
    (accept) => accept.topic === 'unknown',
  );
  const accepted = () => {
    if (isEdit(topic)) return editIsAccepted(history, machine);
    if (topic === 'image') return imageIsAccepted(history, machine);
    if (topic === 'boot')
      return [decisionsOn(history, machine, 'accept').some((accept) => accept.topic === topic)];
    // Nobody has asked for a baseline that they accepted to be run.
    const mayBeAcceptedBaseline = !sourceAt(machine) && decisionsOn(history, machine, 'accept').length > 0;
    if (topic === 'not-run' && mayBeAcceptedBaseline) return machine.sources.length > 1 ? [true] : EITHER;
    if (topic !== 'unknown') return driftIsAccepted(history, machine);
    if (!acceptOfUnknown) return [false];
    // Each reason is accepted on its own, and a fault can change the reason for a while.
    return EITHER;
  };
  const snoozed = isSnoozed(history, machine, topic, now);
  return accepted().flatMap((isAccepted) => (isAccepted ? [true] : snoozed));
}
