import { uniq } from 'es-toolkit';
import { sidesOf } from '../checks/sides.ts';
import type { Evidence } from '../model/delivery.ts';
import type { Cause } from '../model/group.ts';
import { refOf } from '../model/instance.ts';
import { trackOf } from '../model/knowledge.ts';
import type { Row } from '../model/row.ts';

const desiredOf = ({ knowledge, assessment }: Row) => trackOf(knowledge, assessment.subject).desired;

const named = ({ instance }: Row) => ({ ...refOf(instance), name: instance.name });

/** What to show of an open alert. Undefined if none of its instances can be read just now. */
export function evidenceOf(cause: Cause, openRows: Row[]): Evidence | undefined {
  const rows = openRows.filter(({ assessment }) => assessment.status === cause.topic);
  const example = rows.find(({ assessment }) => assessment.change?.actor) ?? rows[0];
  if (!example) return undefined;
  const { subject, reason, change } = example.assessment;
  const sides = sidesOf(example);
  const actors = uniq(rows.flatMap(({ assessment }) => assessment.change?.actor?.name ?? []));
  const pairs = new Set(rows.map((row) => JSON.stringify(sidesOf(row))));
  return {
    instance: named(example),
    subject,
    reason,
    reasonVaries: rows.some(({ assessment }) => assessment.reason !== reason),
    desired: desiredOf(example),
    actual: sides && { hash: sides.other, is: sides.otherIs },
    change: change && { at: change.at, actor: change.actor },
    otherActors: Math.max(actors.length - 1, 0),
    varies: pairs.size > 1,
  };
}

/** For an edit that was closed before it was ever looked at here: the row still remembers who made it. */
export function pastEvidenceOf(cause: Cause, row: Row): Evidence | undefined {
  const change = row.knowledge.changes.findLast(({ to }) => to === cause.edit);
  if (!change) return undefined;
  return {
    instance: named(row),
    subject: 'userData',
    desired: row.knowledge.userData.desired,
    actual: { hash: change.to, is: 'edit' },
    reasonVaries: false,
    change: { at: change.write?.at ?? change.seenAt, actor: change.write?.actor },
    otherActors: 0,
    varies: false,
  };
}
