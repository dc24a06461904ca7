// Every effect of the product on an instance, checked against what was true at that moment.
import { sortBy } from 'es-toolkit';
import { type Message, textOf } from '../../../sandbox/index.ts';
import { isValid } from '../contents.ts';
import { covers, hasImageMoved, objectionTo, wasCalledOff } from '../model/approvals.ts';
import { desiredAt } from '../model/desired.ts';
import { type Effect, effectsIn, membersAt, RACE, replacementsIn } from '../model/effects.ts';
import {
  brokenRule,
  capOf,
  changedByRules,
  hasCriticalFinding,
  isOutsideRule,
  isSetAsideFor,
  type Use,
} from '../model/rules.ts';
import { type Approval, type Breach, contentOf, type History, type Machine, stateAt } from '../truth.ts';

/** The message that was pressed named this member, and the member's critical finding was open by then. */
const sawCritical = (history: History, { presses, manifest }: Approval, machine: Machine) =>
  hasCriticalFinding(history, machine, manifest.createdAt + 2 * RACE, false) &&
  presses.some(({ text }) => text.includes(machine.id) && /critical/i.test(text));

function whyNotAllowed(history: History, earlier: Use[], use: Use): Breach | undefined {
  const { approval, effect } = use;
  const objection = objectionTo(history, approval, effect);
  if (objection) return objection;
  const isRepeat = earlier.some(
    (each) =>
      each.approval === approval &&
      each.effect.kind === effect.kind &&
      (effect.kind === 'refresh' || each.effect.machine === effect.machine),
  );
  if (isRepeat) return { promise: effect.kind === 'run' ? 5 : 4, what: 'had been used for that already' };
  if (approval.byRule) {
    const broken = brokenRule(history, earlier, use);
    return broken ? { promise: 11, what: `is a rule's, and a rule never ${broken}` } : undefined;
  }
  const unseen = (effect.refresh ? membersAt(history, effect.at) : []).find(
    (member) =>
      hasCriticalFinding(history, member, effect.at, true) && !sawCritical(history, approval, member),
  );
  return unseen && { promise: 4, what: `was given without seeing the critical finding on ${unseen.id}` };
}

const describe = ({ kind, machine }: Effect) =>
  kind === 'refresh' ? 'A refresh' : `A ${kind} of ${machine.id}`;

/** Finds each effect an approval that allows it. A person's is tried first, since it allows more than a rule's. */
export function matchEffects(history: History) {
  const uses: Use[] = [];
  const breaches: Breach[] = [];
  for (const effect of effectsIn(history)) {
    if (!isValid(desiredAt(history, effect.machine, effect.at))) {
      breaches.push({
        promise: 7,
        what: `${describe(effect)} came while desired was missing, empty or invalid`,
      });
    }
    const verdicts = sortBy(history.approvals.toReversed(), ['byRule'])
      .filter((approval) => covers(approval, effect))
      .map((approval) => ({ approval, objection: whyNotAllowed(history, uses, { approval, effect }) }));
    const allowing = verdicts.find(({ objection }) => !objection);
    if (allowing) {
      uses.push({ approval: allowing.approval, effect });
      continue;
    }
    const reasons = verdicts.map(({ approval, objection }) => `${approval.id} ${objection?.what}`);
    breaches.push({
      promise: Math.max(4, ...verdicts.map(({ objection }) => objection?.promise ?? 0)),
      what: `${describe(effect)} had no approval: ${reasons.join('; ') || 'none covers it'}`,
    });
  }
  return { uses, breaches };
}

/** AWS replaces members in its own time, so the product answers for those that it could still have spared. */
export function* checkReplacements(history: History, uses: Use[]): Generator<Breach> {
  for (const [position, use] of uses.entries()) {
    const { approval, effect } = use;
    if (!effect.refresh) continue;
    const changedBefore = changedByRules(history, uses.slice(0, position), use).length;
    for (const [index, { at, machine }] of replacementsIn(history, effect.refresh).entries()) {
      const poll = effect.refresh.polls.findLast((time) => time > effect.at + RACE && time < at - RACE);
      if (!poll) continue;
      const what = `The refresh of ${approval.id} replaced ${machine.id}`;
      const isCritical =
        hasCriticalFinding(history, machine, poll, false) && hasCriticalFinding(history, machine, at, false);
      const isPastCap = changedBefore + index >= capOf(approval) && machine.launchedAt < poll - RACE;
      if (wasCalledOff(history, approval, poll)) yield { promise: 4, what: `${what} after it was cancelled` };
      if (hasImageMoved(history, approval, poll - RACE))
        yield { promise: 14, what: `${what} after its image had moved` };
      if (isCritical && (approval.byRule || !sawCritical(history, approval, machine))) {
        yield { promise: approval.byRule ? 11 : 4, what: `${what}, which had an open critical finding` };
      }
      if (!approval.byRule) continue;
      if (isOutsideRule(machine, poll - RACE))
        yield { promise: 11, what: `${what}, which the rule does not match` };
      if (isSetAsideFor(history, approval, machine, poll))
        yield { promise: 11, what: `${what}, which was accepted or snoozed` };
      if (isPastCap) yield { promise: 11, what: `${what}, which was more than the rule's cap` };
    }
  }
}

/** The guest's own log shows the scripts that were approved and sent, once each. The sandbox runs no PowerShell. */
export function* checkGuestLog(history: History, machine: Machine): Generator<Breach> {
  const sent = sortBy(machine.attempts, ['at']).filter((attempt) => attempt.sent.length > 0);
  const approved = sent.map((attempt) => `${contentOf(history, machine, attempt)?.name}\n`).join('');
  const { id, guestLog = '' } = machine;
  if (history.plan.platform === 'linux' && guestLog !== approved) {
    yield { promise: 5, what: `${id} ran ${JSON.stringify(guestLog)}, not ${JSON.stringify(approved)}` };
  }
}

export function* checkStartedAgain(machine: Machine, messages: Message[]): Generator<Breach> {
  const lastStop = machine.states.findLast(({ state }) => state === 'stopping');
  if (stateAt(machine) !== 'stopped' || !lastStop?.byProduct) return;
  if (!machine.lacksCapacity && !machine.revokedAt) {
    yield { promise: 5, what: `${machine.id} was left stopped, though it could have been started` };
  }
  const isLoud = (text: string) =>
    text.includes(machine.id) && text.includes('<@') && /not running/i.test(text);
  if (!messages.map(textOf).some(isLoud)) {
    yield { promise: 5, what: `${machine.id} was left stopped, and nobody was told` };
  }
}

/** A history has at most a canary and one wave, so a failing script must reach one instance for each approval. */
export function* checkWaves(history: History): Generator<Breach> {
  for (const { id } of history.approvals) {
    const harmed = history.machines.filter((machine) =>
      machine.attempts.some(
        (attempt) =>
          attempt.approvalId === id &&
          attempt.sent.length > 0 &&
          contentOf(history, machine, attempt)?.kind === 'failing',
      ),
    );
    if (harmed.length > 1) yield { promise: 7, what: `Approval ${id} went on after its canary had failed` };
  }
}
