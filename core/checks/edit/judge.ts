import type { Knowledge } from '../../model/knowledge.ts';
import { counted } from '../../model/plural.ts';
import type { Acceptance, Sides, Verdict } from '../check.ts';
import { fingerprintInputs, sourceProblem, versionCause } from '../track.ts';
import { acceptAsStored } from '../user-data/accept.ts';
import { moveBaseline } from '../user-data/baseline.ts';
import { judgeDrift } from '../user-data/judge.ts';
import { unseenWrites } from '../writes.ts';
import { criticalEdits, editOf, isOpen, storedEdit } from './edits.ts';
import { type Edit, readFacts, writeFacts } from './facts.ts';

function describeEdit({ stored, userData }: Knowledge, edit: Edit, critical: boolean): string {
  if (edit.hash === undefined) {
    return 'Its user data was written and then overwritten before we looked, so what it held, and whether that ran, is not known.';
  }
  const hasRun = edit.hasRun || userData.ran?.hash === edit.hash;
  if (edit.hash !== stored?.hash) {
    return `Its user data was changed to content that executes at boot. It has been changed again since, but that content ${hasRun ? 'has' : 'may have'} run.`;
  }
  const changed = sourceProblem(userData)
    ? 'Its user data was changed after launch, and its source cannot be read to show that this was wanted.'
    : 'Its user data was changed after launch to something other than the desired version.';
  if (hasRun) return `${changed} The new content has run.`;
  if (!critical) return `${changed} The new script has not run, since user data runs only at first boot.`;
  const executes = stored.timing === 'every-boot' ? 'executes' : 'has a part that executes, or may execute,';
  return `${changed} The new content ${executes} at every boot.`;
}

/** An alert shows the latest edit, and its Accept covers the earlier ones, so the reader is told of them. */
function describeEarlier(knowledge: Knowledge, critical: Edit[]): string {
  const { dropped } = readFacts(knowledge);
  const { changes } = knowledge;
  const count =
    critical.length > 0
      ? critical.length + (dropped ? dropped.count - 1 : 0) - 1
      : changes.length - changes.findLastIndex((change) => !isOpen(change)) - 2;
  if (count < 1) return '';
  const anyHasRun = dropped?.anyHasRun || critical.slice(0, -1).some(({ hasRun }) => hasRun);
  const ran = anyHasRun ? ' Content from those has run.' : '';
  return ` The history has ${counted(count, 'earlier edit')} that nobody has accepted.${ran}`;
}

/** Before and after the edit. For an edit from before our first look, desired stands in for what it replaced. */
export function sidesOfEdit({ userData: { desired } }: Knowledge, { from, hash }: Edit): Sides | undefined {
  if (!hash) return undefined;
  const to = { hash, is: 'edit' } as const;
  if (from) return { from: { hash: from, is: 'before-edit' }, to };
  return desired && { from: { hash: desired.hash, is: 'desired' }, to };
}

/** The verdict is about the latest critical edit or, with none, about the edit that the instance holds. */
export function judgeEdit(knowledge: Knowledge): Verdict | undefined {
  const open = criticalEdits(knowledge);
  const held = storedEdit(knowledge);
  const edit = open.at(-1) ?? (held && editOf(held));
  if (!edit) return undefined;
  const critical = open.length > 0 || held?.critical === true;
  const { dropped } = readFacts(knowledge);
  // Not their times or actors, which CloudTrail may yet fill in.
  const hashes = [...(dropped ? [String(dropped.count)] : []), ...open.map(({ hash }) => hash)];
  return {
    status: 'modified',
    reason: describeEdit(knowledge, edit, critical) + describeEarlier(knowledge, open),
    critical,
    accepted: open.length === 0 && held?.accepted === true && knowledge.userData.accepted !== undefined,
    change: { at: edit.at, actor: edit.actor, hash: edit.hash },
    cause: { ...versionCause(knowledge.userData), critical, edit: edit.hash ?? 'unseen' },
    occurredAt: held?.seenAt,
    sides: sidesOfEdit(knowledge, edit),
    decidedOn: fingerprintInputs(knowledge, 'userData', 'modified', { criticalEdits: hashes }),
  };
}

/** Accepts the edit that was shown and those before it. A later edit, which nobody was shown, stays open. */
function markAccepted(knowledge: Knowledge, shown: Verdict['change']): Knowledge {
  const held = knowledge.changes.at(-1);
  const through = held && held.to === shown?.hash ? Number.POSITIVE_INFINITY : (shown?.at ?? 0);
  // Any other write may yet prove to have been overwritten, which the person has not been told.
  const reported = unseenWrites(knowledge);
  const marked = {
    ...knowledge,
    changes: knowledge.changes.map((change) =>
      isOpen(change) && editOf(change).at <= through ? { ...change, accepted: true } : change,
    ),
    writes: knowledge.writes.map((write) =>
      reported.includes(write) ? { ...write, accepted: true } : write,
    ),
  };
  return writeFacts(marked, { ...readFacts(knowledge), dropped: undefined });
}

export function acceptEdit(knowledge: Knowledge, { change }: Verdict, acceptance: Acceptance): Knowledge {
  const marked = markAccepted(knowledge, change);
  const held = marked.changes.at(-1);
  if (held && isOpen(held)) return marked;
  const moved = held?.accepted ? moveBaseline(marked, held.to, acceptance.at) : marked;

  // That the edit differs from desired, or has run, is accepted with it. Drift with a finding of its own is not.
  const drift = judgeDrift(knowledge, acceptance.at);
  const hasOwnFinding = drift && !drift.accepted && ['failed', 'outdated', 'not-run'].includes(drift.status);
  if (!hasOwnFinding) return acceptAsStored(moved, acceptance);
  return {
    ...moved,
    changes: moved.changes.map((each) => (each.accepted ? { ...each, wanted: true } : each)),
  };
}
