// Each "A rule never…" of docs/remedies.md, as a question about one effect of a rule's approval.
import { uniq } from 'es-toolkit';
import { SECOND } from '../../../sandbox/index.ts';
import { type Remedy, RULE_CAPS, RULE_DELAY } from '../config.ts';
import {
  type Approval,
  asOf,
  contentOf,
  type History,
  isCertain,
  lastBefore,
  type Machine,
  storedAt,
  type Target,
} from '../truth.ts';
import { approvedVersion, failureTimes, isRemedy, targetFor } from './approvals.ts';
import { holdsAnEdit, isPlanted, staysCritical, wasSeen } from './edits.ts';
import { type Effect, membersAt, RACE, replacementsIn } from './effects.ts';
import { isQuiet } from './quiet.ts';

/** An effect, and the approval that allowed it. */
export interface Use {
  effect: Effect;
  approval: Approval;
}

const versionOf = (history: History, { approval, effect }: Use) =>
  approvedVersion(history, targetFor(approval, effect.machine) as Target);

/** It holds true both at `time` and long enough before for the product to have known. */
const heldThroughout = (
  history: History,
  machine: Machine,
  time: number,
  test: (history: History, machine: Machine) => boolean,
) => [time - RACE, time].every((moment) => test(...asOf(history, machine, moment)));

export const isSetAside = (history: History, machine: Machine, time: number) =>
  heldThroughout(history, machine, time, (...then) => isCertain(isQuiet(...then, 'outdated', time)));

/** `readsAfresh`: the product must have just read the instance, so what it holds counts even if not yet recorded. */
export const hasCriticalFinding = (history: History, machine: Machine, time: number, readsAfresh: boolean) =>
  heldThroughout(history, machine, time, (historyThen, then) => {
    const assessment = lastBefore(then.saves, time)?.row.assessment;
    if (assessment?.critical && !assessment.accepted) return true;
    return then.writes.some(
      (write) =>
        isPlanted(historyThen, then, write) &&
        isCertain(staysCritical(historyThen, then, write)) &&
        (wasSeen(then, write) || (readsAfresh && storedAt(then).hash === write.content.hash)),
    );
  });

/** The approvals whose Cancel or halt stops rules for a version: those for its content, or for its release. */
export function stoppersOf(
  history: History,
  { content, changeId, image }: ReturnType<typeof approvedVersion>,
) {
  return history.approvals.filter(
    (other) =>
      other.calledOff &&
      isRemedy(other) &&
      other.manifest.targets.some((target) => {
        const theirs = approvedVersion(history, target);
        const mayBeTheImage = other.manifest.action === 'refresh' && other.calledOff?.as === 'halted';
        if (mayBeTheImage && theirs.image !== image) return false;
        return theirs.content?.name === content?.name || theirs.changeId === changeId;
      }),
  );
}

/** The instances that rules have changed for the same release or content, in `uses`. */
export function changedByRules(history: History, uses: Use[], use: Use): Machine[] {
  const { changeId } = versionOf(history, use);
  return uniq(
    uses
      .filter((each) => each.approval.byRule && versionOf(history, each).changeId === changeId)
      .flatMap(({ effect: { refresh, machine } }) =>
        refresh ? replacementsIn(history, refresh).map((each) => each.machine) : [machine],
      ),
  );
}

export const capOf = ({ manifest }: Approval) => RULE_CAPS[manifest.action as Remedy];

/** Another approval of a rule did the same with this content, and no other content has been put there since. */
function isSecondAttempt(history: History, earlier: Use[], use: Use) {
  const { kind, machine, at } = use.effect;
  const { content, image } = versionOf(history, use);
  const isOther = (name?: string) => name !== content?.name;
  return earlier.some((first) => {
    const theirs = versionOf(history, first);
    const isSame = first.approval.byRule && first.approval !== use.approval && first.effect.kind === kind;
    if (!isSame || isOther(theirs.content?.name)) return false;
    const between = <T extends { at: number }>(items: T[]) =>
      items.filter((each) => each.at > first.effect.at && each.at < at);
    if (kind === 'refresh') {
      // A refresh that was superseded is cancelled part-way.
      return theirs.image === image && between(history.sources.main).length === 0;
    }
    const rolledBack =
      between(machine.attempts).some((attempt) => isOther(contentOf(history, machine, attempt)?.name)) ||
      between(machine.writes).some((write) => write.byProduct && isOther(write.content.name));
    return first.effect.machine === machine && !rolledBack;
  });
}

/** What a rule never does, that this use of its approval does. `earlier` is every use before it. */
export function brokenRule(history: History, earlier: Use[], use: Use): string | undefined {
  const { approval, effect } = use;
  const { kind, at, machine } = effect;
  const version = versionOf(history, use);
  const touched = kind === 'refresh' ? membersAt(history, at) : [machine];
  const nevers = {
    'acts before its notice has been in Slack for the delay': () =>
      at < approval.announcedAt + RULE_DELAY - SECOND,
    'makes a second attempt at one content on one instance': () => isSecondAttempt(history, earlier, use),
    'goes on after a Cancel or a halt': () =>
      stoppersOf(history, version).some(({ calledOff }) => (calledOff?.at ?? Infinity) < at - RACE),
    'applies content that has failed': () =>
      failureTimes(history, version.content?.name).some((time) => time < at - RACE),
    'exceeds its cap': () =>
      uniq([...changedByRules(history, earlier, use), ...touched]).length > capOf(approval),
    'touches an accepted or snoozed finding': () => touched.some((each) => isSetAside(history, each, at)),
    'touches an instance with an open critical finding': () =>
      touched.some((each) => hasCriticalFinding(history, each, at, true)),
    'acts on a status that it does not list': () =>
      kind !== 'refresh' &&
      isCertain(holdsAnEdit(...asOf(history, machine, at))) &&
      !machine.saves.some(({ decision }) => decision === 'accept'),
    'restarts an instance that would lose something': () =>
      kind === 'stop' && history.plan.stopLoses !== undefined,
  };
  return Object.entries(nevers).find(([, isBroken]) => isBroken())?.[0];
}
