import { sumBy } from 'es-toolkit';
import type { Cause } from '../model/group.ts';
import { counted } from '../model/plural.ts';
import { STATUSES, type Status } from '../model/status.ts';
import { causeLabel, headline, number } from './alert-wording.ts';

/** An open alert, as one line of a list. */
export interface Entry {
  cause: Cause;
  open: number;
  since: number;
  /** One of its instances, by name. */
  example?: string;
  isScript: boolean;
  url?: string;
}

/** The first sweep's summary, the digest or a warning. All but `entries` is plain text. */
export interface Overview {
  kind: 'summary' | 'digest' | 'warning';
  /** When it was written. It is never edited, so it says when it was true. */
  at: number;
  title: string;
  lead: string;
  entries: Entry[];
  accountId: string;
  homeRegion: string;
}

const WORST_FIRST: Cause['topic'][] = [
  'modified',
  'failed',
  'not-run',
  'outdated',
  'unknown',
  'public-ip-lost',
];

const rank = ({ cause }: Entry): number => (cause.critical ? -1 : WORST_FIRST.indexOf(cause.topic));

export const worstFirst = (entries: Entry[]): Entry[] =>
  entries.toSorted((a, b) => rank(a) - rank(b) || b.open - a.open || a.since - b.since);

export const entryTitle = ({ cause, open, isScript }: Entry): string => headline(cause, open, isScript);

export const entryLabel = ({ cause, example }: Entry): string | undefined => causeLabel(cause) ?? example;

export function describeFleet(counts: Partial<Record<Status, number>>): string {
  const parts = STATUSES.toReversed().flatMap((status) =>
    counts[status] ? [`${number(counts[status])} ${status}`] : [],
  );
  return parts.length > 0 ? `${parts.join(', ')}.` : 'There are no instances to watch yet.';
}

export function digestTitle(entries: Entry[]): string {
  const findings = sumBy(entries, ({ open }) => open);
  return `Still open: ${counted(entries.length, 'alert')}, ${counted(findings, 'finding')}`;
}
