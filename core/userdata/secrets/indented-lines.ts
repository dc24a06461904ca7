import { inSequence } from '../text.ts';
import { type Span, splitLines, type TextLine } from './span.ts';

/** A YAML or JSON line. */
const ENTRY = inSequence(
  [
    /^((?:[ \t]|- )*)/, // its indentation, with any list dashes
    /(?:["']?([\w./-]{1,100})["']?[ \t]{0,20}(?::(?=[ \t]|$)|=(?=[ \t]*[[({]))[ \t]*)?/, // its key
    /(.*)$/, // its value
  ],
  's',
);
const BLOCK_INDICATOR = /^(?:[!&]\S+ +){0,2}[|>][-+\d]{0,2}(?:\s|$)/;

export interface IndentedLine extends TextLine {
  /** The column of the key, or of the value where there is no key. */
  column: number;
  isItem: boolean;
  key?: string;
  value: string;
}

function toEntry(line: TextLine): IndentedLine {
  const [, indent = '', key, value = ''] = ENTRY.exec(line.text) ?? [];
  return { ...line, column: indent.length, isItem: indent.includes('-'), key, value };
}

/** The lines that are not blank, read by their indentation alone, so that they need not be valid YAML. */
export function toEntries(text: string): IndentedLine[] {
  return splitLines(text)
    .filter((line) => line.text.trim())
    .map(toEntry);
}

/** Whether a `|` or `>` block follows. */
export const startsText = ({ value }: IndentedLine): boolean => BLOCK_INDICATOR.test(value);

export const valueSpan = ({ start, text, value }: IndentedLine): Span => ({
  start: start + text.length - value.length,
  end: start + text.length,
});

/** The index after the last entry that is nested under this one. */
export function nestedEnd(entries: IndentedLine[], index: number): number {
  const column = entries[index]?.column ?? 0;
  let end = index + 1;
  while ((entries[end]?.column ?? -1) > column) end++;
  return end;
}
