/** A stretch of text to hide. */
export interface Span {
  start: number;
  end: number;
  /** Set when it is very likely a secret, and not merely hidden to be safe. Says what kind, for lint. */
  kind?: string;
}

/** The kinds of secret that several finders report, as lint words them. */
export const BY_NAME = 'a password, key or token';
export const ON_COMMAND_LINE = 'a password on a command line';

export interface TextLine {
  text: string;
  start: number;
}

/** The lines with their offsets, without their line breaks. */
export function splitLines(text: string): TextLine[] {
  let start = 0;
  return text.split('\n').map((written) => {
    const line = { text: written.endsWith('\r') ? written.slice(0, -1) : written, start };
    start += written.length + 1;
    return line;
  });
}

export const wholeLine = ({ start, text }: TextLine): Span => ({ start, end: start + text.length });

/** A span found in a piece of a text, as a span of the text. */
export const shifted = (span: Span, offset: number): Span => ({
  ...span,
  start: span.start + offset,
  end: span.end + offset,
});
