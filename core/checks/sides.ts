import { trackOf } from '../model/knowledge.ts';
import type { Row } from '../model/row.ts';

export interface Sides {
  desired: string;
  other: string;
  /** What `other` is: the stored attribute, an edit that has since been replaced, or what last ran. */
  otherIs: 'stored' | 'edit' | 'ran';
}

/** The two hashes whose diff explains a status. Nothing where there is no second side to show. */
export function sidesOf({ knowledge, assessment }: Pick<Row, 'knowledge' | 'assessment'>): Sides | undefined {
  const { status, subject, change } = assessment;
  const { desired, ran } = trackOf(knowledge, subject);
  const stored = knowledge.stored?.hash;
  const against = (other: string | undefined, otherIs: Sides['otherIs']): Sides | undefined =>
    desired && other && other !== desired.hash ? { desired: desired.hash, other, otherIs } : undefined;
  if (status === 'unknown' || status === 'in-sync') return undefined;
  if (subject === 'script' || status === 'not-run') return against(ran?.hash, 'ran');
  if (status === 'modified' && change?.hash !== stored) return against(change?.hash, 'edit');
  return against(stored, 'stored');
}
