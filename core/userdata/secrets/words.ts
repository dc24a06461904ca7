import { indexOrEnd, matchAt } from '../text.ts';

/** Where a value stands. It leaves out its quotes. */
export interface Extent {
  start: number;
  end: number;
  quote?: string;
}

/** A here-string, a triple quote, an escaped quote, or a quote with a prefix such as `$'` or `N'`. */
const OPENING_QUOTE = /@["'](?=\r?\n)|"""|'''|\\{1,3}["']|[$rbN]?["']/y;
/** What may follow a closing quote without being part of the value. */
const AFTER_VALUE = /^(?:[\s,;)\]}>|&]|\/>|\\n|["'](?:\s|$)|$)/;
/** The bound keeps a line of unclosed quotes from being read to its end again and again. */
const PIECE_OF_WORD = /"(?:[^"\\\n]|\\.){0,300}"|'[^'\n]*'|\\.|[^\s"'\\]+|\S/y;

/** The offset of the quote that closes one opened before `from`, or -1. */
export function closingQuote(text: string, quote: string, from: number, limit = text.length): number {
  for (let at = from; at < limit; at++) {
    if (text.startsWith(quote, at)) return at;
    if (quote === '"' && (text[at] === '\\' || (text[at] === '`' && text[at + 1] === '"'))) at++;
  }
  return -1;
}

/** A quoted value at this offset. It may span lines. Text glued to the closing quote is part of it. */
export function readQuoted(text: string, at: number): Extent | undefined {
  const opening = matchAt(OPENING_QUOTE, text, at)?.[0];
  if (!opening) return undefined;
  const start = at + opening.length;
  const quote = opening.startsWith('@') ? `\n${opening[1]}@` : opening.replace(/^[$rbN]/, '');
  // A stray quote in a comment does not reach into the code below it.
  const inComment = /\n[ \t]*#[^\n]*$/.test(text.slice(Math.max(0, at - 200), at));
  const close = closingQuote(text, quote, start, inComment ? commentEnd(text, start) : text.length);
  if (close < 0) return { start, end: quote.length > 1 ? text.length : indexOrEnd(text, '\n', start), quote };
  const after = close + quote.length;
  const doubled = quote === "'" && /^'\S/.test(text.slice(after, after + 2));
  if (AFTER_VALUE.test(text.slice(after, after + 2)) && !doubled) return { start, end: close, quote };
  // `'it''s a secret'` and `"a"b` go on to the end of the word.
  return { start, end: wordEnd(text, at + opening.length - 1) };
}

/** The end of the run of comment lines that holds this offset, at most 4,000 characters on. */
function commentEnd(text: string, from: number): number {
  const rest = text.slice(from, from + 4000);
  const length = rest.search(/\n(?![ \t]*#)/);
  return from + (length < 0 ? rest.length : length);
}

function wordEnd(text: string, at: number): number {
  let end = at;
  while (matchAt(PIECE_OF_WORD, text, end)) end = PIECE_OF_WORD.lastIndex;
  const word = text.slice(at, end).replace(/;$/, '');
  // One quote at its end closes the string that the word stands in.
  const closing = /^[^"']+(["'][\],]?)$/.exec(word)?.[1] ?? '';
  return at + word.length - closing.length;
}

/** One shell word, quoted or not. */
export function readWord(text: string, at: number): Extent {
  return readQuoted(text, at) ?? { start: at, end: wordEnd(text, at) };
}

/** Returns a function that gives the quote open at an offset of its line. Offsets must not go down. */
export function quoteTracker(text: string): (offset: number) => string | undefined {
  let at = 0;
  let open: string | undefined;
  return (offset) => {
    for (; at < offset; at++) {
      const character = text[at];
      if (character === '\n' || character === open) open = undefined;
      else if (character === '\\' && open !== "'" && text[at + 1] !== '\n') at++;
      else if (open === '"' && text.startsWith('$(', at)) open = undefined;
      else if (!open && (character === '"' || character === "'")) open = character;
    }
    return open;
  };
}
