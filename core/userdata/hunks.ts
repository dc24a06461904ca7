import { diffArrays } from 'diff';
import { MASK } from './mask.ts';

/** A text and its masked form, which has the same lines. */
export interface MaskedText {
  raw: string;
  masked: string;
}

interface DiffLine {
  sign: ' ' | '-' | '+';
  /** With its line break, if it has one. */
  text: string;
  /** How many lines of each side come before it. */
  live: number;
  desired: number;
}

const CONTEXT = 3;

/** With more moved lines than this, the whole text is shown as replaced, which bounds the time of a diff. */
const MAX_EDITS = 1000;

const toLines = (text: string): string[] => text.match(/[^\n]+\n?|\n/g) ?? [];

/** The index pairs of the lines that stay. Lines that only one side has are set aside first, for speed. */
function unchanged(live: string[], desired: string[]): [number, number][] {
  const shared = (lines: string[], others: string[]) => {
    const present = new Set(others);
    return lines.flatMap((line, index) => (present.has(line) ? { line, index } : []));
  };
  const [left, right] = [shared(live, desired), shared(desired, live)];
  const maxEditLength = left.length + right.length > 20_000 ? MAX_EDITS / 10 : MAX_EDITS;
  const changes = diffArrays(left, right, { comparator: (a, b) => a.line === b.line, maxEditLength }) ?? [];
  const pairs: [number, number][] = [];
  let [inLeft, inRight] = [0, 0];
  for (const { added, removed, count } of changes) {
    for (let step = 0; step < count && !added && !removed; step++) {
      pairs.push([left[inLeft + step]?.index ?? 0, right[inRight + step]?.index ?? 0]);
    }
    if (!added) inLeft += count;
    if (!removed) inRight += count;
  }
  return pairs;
}

function toRows(liveSide: MaskedText, desiredSide: MaskedText): DiffLine[] {
  const [liveShown, desiredShown] = [toLines(liveSide.masked), toLines(desiredSide.masked)];
  const rows: DiffLine[] = [];
  let [live, desired] = [0, 0];
  const advance = (liveEnd: number, desiredEnd: number) => {
    for (; live < liveEnd; live++) rows.push({ sign: '-', text: liveShown[live] ?? '', live, desired });
    for (; desired < desiredEnd; desired++)
      rows.push({ sign: '+', text: desiredShown[desired] ?? '', live, desired });
  };
  for (const [liveIndex, desiredIndex] of unchanged(toLines(liveSide.raw), toLines(desiredSide.raw))) {
    advance(liveIndex, desiredIndex);
    // A line may be a secret on one side only, when the marker above it was added or removed.
    const text = liveShown[live] === desiredShown[desired] ? (liveShown[live] ?? '') : `${MASK}\n`;
    rows.push({ sign: ' ', text, live: live++, desired: desired++ });
  }
  advance(liveShown.length, desiredShown.length);
  return rows;
}

/** Unified hunks. Raw lines are compared and masked ones shown, so a changed secret still shows as a change. */
export function hunks(live: MaskedText, desired: MaskedText): string[] {
  const rows = toRows(live, desired);
  const ranges: { start: number; end: number }[] = [];
  for (const [index, { sign }] of rows.entries()) {
    if (sign === ' ') continue;
    const last = ranges.at(-1);
    if (last && index - CONTEXT <= last.end) last.end = index + CONTEXT + 1;
    else ranges.push({ start: Math.max(0, index - CONTEXT), end: index + CONTEXT + 1 });
  }
  return ranges.flatMap(({ start, end }) => formatHunk(rows.slice(start, end)));
}

function formatHunk(rows: DiffLine[]): string[] {
  const range = (before: number, absent: DiffLine['sign']) => {
    const count = rows.filter(({ sign }) => sign !== absent).length;
    return `${count > 0 ? before + 1 : before},${count}`;
  };
  const lines = rows.flatMap(({ sign, text }) =>
    text.endsWith('\n') ? sign + text.slice(0, -1) : [sign + text, '\\ No newline at end of file'],
  );
  return [`@@ -${range(rows[0]?.live ?? 0, '+')} +${range(rows[0]?.desired ?? 0, '-')} @@`, ...lines];
}
