import { uniq } from 'es-toolkit';
import type { Judgement } from '../checks/assess.ts';
import type { Sides } from '../checks/check.ts';
import { editOf } from '../checks/edit/edits.ts';
import { sidesOfEdit } from '../checks/edit/judge.ts';
import { isSensitive } from '../checks/sensitive.ts';
import type { Cause } from '../model/alert.ts';
import type { Evidence } from '../model/delivery.ts';
import { refOf } from '../model/instance.ts';
import type { Row } from '../model/row.ts';

/** An open member of an alert, with the verdict that keeps it there. */
export interface Reported {
  row: Row;
  verdict: Judgement;
}

const named = ({ instance }: Row) => ({ ...refOf(instance), name: instance.name });

/** The two sides of a diff, as evidence stores them. Where `before` is absent, the other side is desired. */
function contentsOf(sides: Sides | undefined): Pick<Evidence, 'actual' | 'before'> {
  if (!sides) return {};
  const { from, to } = sides;
  if (to.is === 'desired') return { actual: { hash: from.hash, is: from.is === 'ran' ? 'ran' : 'stored' } };
  return { actual: { hash: to.hash, is: 'edit' }, before: from.is === 'before-edit' ? from.hash : undefined };
}

/** What to show of an open alert. Undefined if none of its instances can be read just now. */
export function evidenceOf(members: Reported[]): Evidence | undefined {
  const example = members.find(({ verdict }) => verdict.change?.actor) ?? members[0];
  if (!example) return undefined;
  const { subject, reason, change, sides } = example.verdict;
  const verdicts = members.map(({ verdict }) => verdict);
  const actors = uniq(verdicts.flatMap((verdict) => verdict.change?.actor?.name ?? []));
  return {
    instance: named(example.row),
    subject: subject ?? 'userData',
    reason,
    reasonVaries: verdicts.some((verdict) => verdict.reason !== reason),
    desired: subject && example.row.knowledge[subject]?.desired,
    ...contentsOf(sides),
    sensitive: members.some(({ row }) => isSensitive(row.knowledge)) || undefined,
    change: change && { at: change.at, actor: change.actor },
    otherActors: Math.max(actors.length - 1, 0),
    varies: new Set(verdicts.map((verdict) => JSON.stringify(verdict.sides))).size > 1,
  };
}

/** For an edit that closed before its alert was ever sent: the row still remembers who made it. */
export function pastEvidenceOf(cause: Cause, row: Row): Evidence | undefined {
  const change = row.knowledge.changes.findLast(({ to }) => to === cause.edit);
  if (!change) return undefined;
  const edit = editOf(change);
  return {
    instance: named(row),
    subject: 'userData',
    desired: row.knowledge.userData.desired,
    ...contentsOf(sidesOfEdit(row.knowledge, edit)),
    sensitive: isSensitive(row.knowledge) || undefined,
    reasonVaries: false,
    change: { at: edit.at, actor: edit.actor },
    otherActors: 0,
    varies: false,
  };
}
