// Text that was copied from a terminal or a pager has its long lines wrapped or cut, which can hide a warning.

const LINES_AT_WIDTH = 5;
const STARTS_A_RECORD = /^(?:\[ *\d+\.\d{6}\] |\d{4}-\d\d-\d\d[ T]\d\d:|\w{3} [ \d]\d \d\d:\d\d:\d\d )/;

/** cloud-init's announcements are longer than the part of a warning that is read, and all end the same way. */
const isBrokenAnnouncement = (line: string): boolean =>
  line.includes('Cloud-init v. ') && !/ Up [\d.]+ seconds/.test(line);

/** Joins the lines that a terminal wrapped. `isCut` is true if their ends are lost instead. */
export function unwrap(text: string): { text: string; isCut: boolean } {
  // Each terminal that the text passed through may have added a carriage return.
  const lines = text.split(/\r{0,4}\n/);
  const width = lines.reduce((widest, { length }) => Math.max(widest, length), 0);
  // A copy may lack the space at which a line was wrapped.
  const isFull = ({ length }: string): boolean => length >= width - 1;
  const full = lines.filter(isFull);
  if (full.length < LINES_AT_WIDTH || !full.some(isBrokenAnnouncement)) return { text, isCut: false };
  const joined = lines
    .map((line, at) =>
      isFull(line) && !STARTS_A_RECORD.test(lines[at + 1] ?? '') ? line.padEnd(width) : `${line}\n`,
    )
    .join('');
  return { text: joined, isCut: joined.split('\n').some(isBrokenAnnouncement) };
}
