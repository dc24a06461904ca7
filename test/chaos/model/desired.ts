// What was desired of an instance, and when.
import { type History, lastBefore, type Machine, sourceAt, type Version } from '../truth.ts';

/** Each baseline that the product has put in place of a source. checks/findings.ts checks that it was entitled to. */
export function baselinesOf(history: History, { saves }: Machine): Version[] {
  return saves.flatMap(({ at, row }, index) => {
    const [desired, before] = [row, saves[index - 1]?.row].map((each) => each?.knowledge.userData.desired);
    if (desired?.source !== 'baseline' || (before?.source === 'baseline' && before.hash === desired.hash))
      return [];
    const content = history.contents[desired.hash];
    return [{ at, content, changeId: `baseline ${content?.name}` }];
  });
}

/** The version that remedies are about: of the user data, or of a thin bootstrap's script. */
export function versionAt(history: History, machine: Machine, time = Infinity): Version | undefined {
  const source = sourceAt(machine, time);
  return lastBefore(source ? history.sources[source] : baselinesOf(history, machine), time);
}

export const desiredAt = (history: History, machine: Machine, time = Infinity) =>
  versionAt(history, machine, time)?.content;
