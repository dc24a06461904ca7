// Whether an instance's user data counts as edited. That does not depend on whether desired can be read.
import { uniq } from 'es-toolkit';
import type { Content, Kind } from '../contents.ts';
import {
  EITHER,
  firstSight,
  type History,
  isCertain,
  lastBefore,
  type Machine,
  nameOf,
  type Possible,
  sightings,
  storedAt,
  type Version,
  type Write,
} from '../truth.ts';
import { decisionsOn } from './decisions.ts';
import { baselinesOf, desiredAt } from './desired.ts';

/** Nobody can say when bytes that do not decode would run. */
const mayRunAtBoot = (kind: Kind) => kind === 'boothook' || kind === 'noise';

const endOf = ({ writes }: Machine, write: Write) => writes[writes.indexOf(write) + 1]?.at ?? Infinity;

/** The product recorded this write's content, as a change, while the instance held it. */
export function wasSeen(machine: Machine, write: Write) {
  const seen = sightings(machine).map(({ at, row }) => ({ at, hash: row.knowledge.stored?.hash }));
  const during = seen.filter(({ at }) => at > write.at && at < endOf(machine, write));
  const { hash } = write.content;
  return lastBefore(seen, write.at)?.hash !== hash && during.some((each) => each.hash === hash);
}

/**
 * The versions that a write at `time` may be judged against: those of the source that the instance had then and,
 * if the product had not yet read that source for it, those of the sources before. Never of a later source.
 */
function yardsticks(history: History, machine: Machine, time: number): Version[][] {
  if (history.plan.thin) return [[{ at: 0, content: machine.launchedWith }]];
  const had = machine.sources.filter(({ at }) => at < time);
  const lastKnown = had.findLastIndex(({ at, source }) =>
    sightings(machine).some(
      (save) =>
        save.at > at &&
        save.at < time &&
        save.row.knowledge.userData.desired?.source.includes(source ? nameOf(history, source) : 'baseline'),
    ),
  );
  return had.slice(Math.max(lastKnown, 0)).flatMap((tagging) => {
    const first = history.plan.source === 'baseline' ? [{ at: 0, content: machine.launchedWith }] : [];
    const versions = tagging.source
      ? history.sources[tagging.source]
      : [...first, ...baselinesOf(history, machine)];
    // What a source was given after the instance had left it is seen only if the instance returns.
    const leftAt = machine.sources[machine.sources.indexOf(tagging) + 1]?.at ?? Infinity;
    return [versions, versions.filter(({ at }) => at < leftAt)];
  });
}

const desiredSince = (versions: Version[], time: number, { name }: Content) =>
  versions.some(
    ({ content }, index) => content?.name === name && (versions[index + 1]?.at ?? Infinity) > time,
  );

/** A write and a retagging between two looks may be one change, as in one `terraform apply`. No boothook may. */
function mayGoWithRetagging(history: History, machine: Machine, { at, content }: Write) {
  const recorded = sightings(machine).find(
    (save) => save.at > at && save.row.knowledge.stored?.hash === content.hash,
  );
  const recordedAt = recorded?.at ?? Infinity;
  const wasRetagged = machine.sources.some((tagging) => tagging.at > at && tagging.at < recordedAt);
  return (
    wasRetagged &&
    content.kind !== 'boothook' &&
    desiredAt(history, machine, recordedAt)?.name === content.name
  );
}

/** Whether a write was of something that was not desired then or since. */
export function isUnwanted(history: History, machine: Machine, write: Write): Possible<boolean> {
  const { at, content } = write;
  // A write is known to have come after the last look, but not whether before or after a publication since.
  const lastLook = lastBefore(sightings(machine), at)?.row.knowledge.userData.desired?.hash;
  const verdicts = yardsticks(history, machine, at).flatMap((versions) => {
    const then = versions.findLast((version) => version.at < at && version.content?.hash === lastLook);
    return [at, then?.at ?? at].map((time) => !desiredSince(versions, time, content));
  });
  return mayGoWithRetagging(history, machine, write) ? [...verdicts, false] : verdicts;
}

/** A boothook that nobody wanted, in place of something else. */
export const isPlanted = (history: History, machine: Machine, write: Write) =>
  write.content.kind === 'boothook' &&
  storedAt(machine, write.at).name !== write.content.name &&
  isCertain(isUnwanted(history, machine, write));

/** Whether a write opens a critical finding. */
function isCritical(history: History, machine: Machine, write: Write): Possible<boolean> {
  const end = endOf(machine, write);
  // What was overwritten before the instance was first seen is not told apart from its distant past.
  if (end < firstSight(machine)) return EITHER;
  if (isPlanted(history, machine, write)) return [true];
  if (end === Infinity || write.at < firstSight(machine) || wasSeen(machine, write)) {
    return mayRunAtBoot(write.content.kind) ? EITHER : [false];
  }
  // A read may have been lost with its function, or have come too soon after the write to be relied on.
  return machine.reads.some(({ at }) => at > write.at && at < end) ? EITHER : [true];
}

/** Whether a write has a critical finding that nobody has accepted. Only the Accept of a critical alert counts. */
export function staysCritical(history: History, machine: Machine, write: Write): Possible<boolean> {
  const opened = isCritical(history, machine, write);
  const accepts = decisionsOn(history, machine, 'accept').filter(
    ({ at, topic }) => at > write.at && topic === 'critical',
  );
  if (accepts.length === 0 || !opened.includes(true)) return opened;
  const shown = accepts.some(({ target }) => target?.storedHash === write.content.hash);
  // An overwritten write is covered only if CloudTrail had shown it by then.
  return shown && wasSeen(machine, write) ? [false] : EITHER;
}

export function hasOpenCritical(history: History, machine: Machine): Possible<boolean> {
  const each = machine.writes.map((write) => staysCritical(history, machine, write));
  if (each.some(isCertain)) return [true];
  return each.some((possible) => possible.includes(true)) ? EITHER : [false];
}

/** The last of `writes` that changed what the user data means. */
export const lastChange = (machine: Machine, writes = machine.writes) =>
  writes.findLast(
    ({ content }, index) => content.name !== (writes[index - 1]?.content ?? machine.launchedWith).name,
  );

/** Whether what the instance holds came from a change that nobody wanted. */
export function holdsAnEdit(history: History, machine: Machine): Possible<boolean> {
  const judge = (change?: Write) => (change ? isUnwanted(history, machine, change) : [false]);
  const seen = machine.writes.filter((write) => wasSeen(machine, write));
  // CloudTrail does not say what a write replaced, so one from before the first look counts as a change.
  const early = machine.writes.findLast(({ at }) => at < firstSight(machine));
  const unverifiable = early?.content.name === storedAt(machine).name ? judge(early).filter(Boolean) : [];
  const unwanted = [...judge(lastChange(machine)), ...judge(lastChange(machine, seen)), ...unverifiable];

  const desired = history.plan.thin ? machine.launchedWith : desiredAt(history, machine);
  if (desired?.name !== storedAt(machine).name) return unwanted;
  // It holds what is desired, which clears no edit if a tag has since been pointed at a source that agrees.
  const retagging = machine.sources.findLast(({ at }) => at > (lastChange(machine)?.at ?? Infinity));
  if (!retagging) return [false];
  return retagging.source === 'other' ? unwanted : [...unwanted, false];
}

/** `none`: the instance's status is left to its drift. */
export function editVerdicts(history: History, machine: Machine): Possible<'critical' | 'modified' | 'none'> {
  const { kind } = storedAt(machine);
  const edited = [
    ...(kind === 'boothook' ? [] : ['modified' as const]),
    ...(mayRunAtBoot(kind) ? ['critical' as const] : []),
  ];
  const unlessCritical = holdsAnEdit(history, machine).flatMap((holds) =>
    holds ? edited : ['none' as const],
  );
  return uniq(
    hasOpenCritical(history, machine).flatMap((isOpen) => (isOpen ? ['critical' as const] : unlessCritical)),
  );
}
