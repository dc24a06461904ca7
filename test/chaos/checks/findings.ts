import { decisionsOn } from '../model/decisions.ts';
import { baselinesOf } from '../model/desired.ts';
import { isUnwanted, lastChange } from '../model/edits.ts';
import { desiredImageAt } from '../model/images.ts';
import { isEdit } from '../model/quiet.ts';
import { allowedStatuses } from '../model/status.ts';
import { type Breach, type History, isCertain, isWatched, lastBefore, type Machine } from '../truth.ts';

export function statusOf({ saves }: Machine) {
  const row = saves.at(-1)?.row;
  if (!row || row.ended) return 'gone';
  const { status, critical } = row.assessment;
  return status === 'modified' && critical ? 'critical' : status;
}

/** Holds once a sweep has run undisturbed. */
export function* checkStatus(history: History, machine: Machine): Generator<Breach> {
  const allowed = isWatched(machine) ? allowedStatuses(history, machine) : ['gone'];
  if (allowed.includes(statusOf(machine))) return;
  const what = `${machine.id} is ${statusOf(machine)}, but must be ${allowed.join(' or ')}`;
  if (allowed.includes('unknown')) yield { promise: 2, what };
  else yield { promise: allowed.every(isEdit) ? 12 : 1, what };
}

/** So does this. */
export function* checkImage(history: History, machine: Machine): Generator<Breach> {
  const { id, desired } = machine.saves.at(-1)?.facts.image ?? {};
  const wanted = desiredImageAt(history);
  if (!isWatched(machine) || (id === machine.image && desired?.id === wanted)) return;
  const what = `${machine.id} is recorded as running ${id} and wanting ${desired?.id}, not ${machine.image} and ${wanted}`;
  yield { promise: 14, what };
}

/** Holds for every version of the row, whatever the weather. */
export function* checkSaves(history: History, machine: Machine): Generator<Breach> {
  const { id, saves, reads } = machine;
  for (const [index, { at, row, decision }] of saves.entries()) {
    const before = saves[index - 1];
    if (row.ended && isWatched(machine, at)) {
      yield { promise: 6, what: `${id} was given up as ${row.ended.as} while it existed` };
    }
    const closes = before?.row.findings.drift && !row.findings.drift && !row.ended && !decision;
    if (closes && !reads.some((read) => read.at >= before.at && read.at <= at)) {
      yield { promise: 6, what: `The finding on ${id} closed without a fresh read` };
    }
  }
  for (const action of ['accept', 'snooze'] as const) {
    if (decisionsOn(history, machine, action).every(({ approval }) => approval)) continue;
    yield { promise: 4, what: `${id} has an ${action} without the approvers that it needs` };
  }
}

/** A baseline moves only by an Accept, and onto an edit only by the Accept of that edit. */
export function* checkBaselines(history: History, machine: Machine): Generator<Breach> {
  const { id, launchedWith } = machine;
  const accepts = decisionsOn(history, machine, 'accept').filter(
    ({ topic }) => topic !== 'boot' && topic !== 'image',
  );
  const baselines = baselinesOf(history, machine);
  const startsWithOne = history.plan.source === 'baseline' || history.plan.thin;
  for (const [index, { at, content }] of baselines.entries()) {
    if (index === 0 && startsWithOne && content?.hash === launchedWith.hash) continue;
    // The first read of a loader's instance can come after it was written to.
    if (history.plan.thin) continue;
    const earlier = accepts.filter((accept) => accept.at <= at);
    if (earlier.length === 0)
      yield { promise: 12, what: `${id} was given a baseline that nobody had accepted` };

    const wasShown = earlier.some(
      ({ topic, target }) =>
        isEdit(topic) && history.contents[target?.storedHash ?? '']?.name === content?.name,
    );
    const writes = machine.writes.filter((write) => write.at < at && write.content.name === content?.name);
    const isAnEdit =
      content?.name !== launchedWith.name &&
      writes.every((write) => isCertain(isUnwanted(history, machine, write)));
    if (isAnEdit && !wasShown) {
      yield {
        promise: 12,
        what: `The baseline of ${id} moved to ${content?.name}, an edit that nobody had accepted`,
      };
    }
  }
  for (const { at, topic, target } of history.plan.source === 'baseline' ? accepts : []) {
    const isCurrent = lastChange(machine)?.content.hash === target?.storedHash;
    if (
      topic === 'modified' &&
      isCurrent &&
      lastBefore(baselines, at + 1)?.content?.hash !== target?.storedHash
    ) {
      yield { promise: 1, what: `Accepting the edit of ${id} did not move its baseline` };
    }
  }
}
