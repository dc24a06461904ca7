import { chunk, sumBy } from 'es-toolkit';
import type { Cause } from '../../../model/group.ts';
import { counted } from '../../../model/plural.ts';
import { STATUSES, type Status } from '../../../model/status.ts';
import { context, header, type Message, section } from '../blocks.ts';
import { code, link, prose, takeFitting, time } from '../text.ts';
import { causeLabel, commandLine, headline, iconOf, number } from './wording.ts';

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
  title: string;
  lead: string;
  entries: Entry[];
  accountId: string;
  homeRegion: string;
}

const ENTRIES_A_SECTION = 5;
const MAX_ENTRIES = 20;
const MAX_LIST_LENGTH = 8000;

const GRAVITY: Cause['topic'][] = ['modified', 'failed', 'not-run', 'outdated', 'unknown', 'public-ip-lost'];

const rank = ({ cause }: Entry): number => (cause.critical ? -1 : GRAVITY.indexOf(cause.topic));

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

function entryLine(entry: Entry): string {
  const label = entryLabel(entry);
  const name = entry.url ? link(entry.url, entryTitle(entry)) : entryTitle(entry);
  return `${iconOf(entry.cause)} ${name}${label ? `: ${code(label, 100)}` : ''}, since ${time(entry.since)}`;
}

export function renderOverview({ title, lead, entries, accountId, homeRegion }: Overview): Message {
  const lines = takeFitting(worstFirst(entries).slice(0, MAX_ENTRIES).map(entryLine), MAX_LIST_LENGTH);
  const hidden = entries.length - lines.length;
  return {
    text: title,
    blocks: [
      ...header(title),
      ...section(prose(lead, 2000)),
      ...chunk(lines, ENTRIES_A_SECTION).flatMap((part) => section(...part)),
      ...context(
        hidden > 0 && `…and ${counted(hidden, 'more alert')}.`,
        `Account ${accountId}  ·  All instances: ${code(commandLine(homeRegion, 'status'))}`,
      ),
    ],
  };
}
