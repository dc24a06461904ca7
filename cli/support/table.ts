import { stripVTControlCharacters } from 'node:util';
import { colour, printable } from './terminal.ts';

/** Escapes a user's text so that it takes one line of a terminal and cannot control it. */
export const oneLine = (text: string): string =>
  printable(text).replaceAll('\n', '\\n').replaceAll('\t', ' ');

/** Cells must already be printable; they may be coloured. */
export function printTable(headings: string[], rows: string[][]): void {
  const lines = [headings.map((heading) => colour.bold(heading)), ...rows];
  const widthOf = (cell = ''): number => stripVTControlCharacters(cell).length;
  const widths = headings.map((_, column) =>
    lines.reduce((widest, line) => Math.max(widest, widthOf(line[column])), 0),
  );
  for (const line of lines) {
    const padded = line.map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell)));
    console.log(padded.join('  ').trimEnd());
  }
}
