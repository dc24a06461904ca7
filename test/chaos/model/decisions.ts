// Which accepts and snoozes took effect. A press need not: the finding may have moved on first.
import { type History, type Machine, targetOf } from '../truth.ts';

export function decisionsOn(history: History, machine: Machine, action: 'accept' | 'snooze') {
  return machine.saves.flatMap(({ at, decision }, index) => {
    if (decision !== action) return [];
    const open = history.approvals.filter(
      (each) =>
        each.manifest.action === action && each.at <= at && at <= each.endedAt && targetOf(each, machine),
    );
    const before = JSON.stringify(machine.saves[index - 1]?.row);
    const approval =
      open.findLast((each) => before.includes(String(targetOf(each, machine)?.fingerprint))) ?? open.at(-1);
    return [
      {
        at,
        approval,
        target: approval && targetOf(approval, machine),
        topic: approval?.presses[0]?.topic,
        /** When the message that the person read was drawn. */
        shownAt: approval?.manifest.createdAt ?? at,
      },
    ];
  });
}

export type Decision = ReturnType<typeof decisionsOn>[number];
