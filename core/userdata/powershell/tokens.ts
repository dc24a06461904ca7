import { STAND_IN } from '../formats/jinja.ts';
import { anyOf, indexOrEnd, matchAt } from '../text.ts';

/*
 * Splits PowerShell far enough to tell code from strings and comments, and to find what its parser is sure to refuse.
 * PowerShell takes typographic quotes for plain ones.
 */

export interface PowerShellToken {
  /** A `word` holds any strings that are glued to it. A `separator` is `;`, `|` or a line break. */
  type: 'word' | 'open' | 'close' | 'separator';
  text: string;
  start: number;
}

export interface PowerShellTokens {
  tokens: PowerShellToken[];
  /** The offset of each `$` that starts a variable, in code or in a string that expands. */
  variables: number[];
  /** The first syntax error. Tokens end there. */
  mistake?: { offset: number; cause: string };
}

const SINGLE_QUOTED = /['\u2018-\u201b][^'\u2018-\u201b]*['\u2018-\u201b]/y;
const IS_SINGLE_QUOTE = /['\u2018-\u201b]/;
const IS_DOUBLE_QUOTE = /["\u201c-\u201e]/;
const BLANK = anyOf([/[^\S\n]+/, /`\n/, /#[^\n]*/], 'y');
const ENDS_WORD = /[\s;|(){}]/;
const HERE_STRING = /@(["'])[ \t]*\n/y;
/** In `"$host: down"`, the colon is taken for that of `$env:NAME`. */
const NAME_THEN_COLON = /\$\w+:(?![\w?:])/y;
const BEFORE_QUOTE_OR_BRACKET = /[^\n'"(){}\u2018-\u201e]{0,300}['"(){}\u2018-\u201e]/y;
const CLOSERS: Record<string, string> = { '(': ')', '{': '}' };
const MAX_DEPTH = 64;

/** Ends the scan. With no `cause`, the text could be read in two ways, and nothing is claimed. */
class StopScan {
  readonly mistake: PowerShellTokens['mistake'];

  constructor(offset?: number, cause = '') {
    this.mistake = offset === undefined ? undefined : { offset, cause };
  }
}

export function scanPowerShell(text: string): PowerShellTokens {
  const scanned: PowerShellTokens = { tokens: [], variables: [] };
  let isAmbiguous = false;

  /** Reads code up to the bracket that closes the one at `opened`, and returns the offset after it. */
  function readCode(from: number, depth: number, tokens: PowerShellToken[], opened?: number): number {
    if (depth > MAX_DEPTH) throw new StopScan();
    for (let at = from; at < text.length; ) {
      const start = at;
      const character = text.charAt(at);
      if (matchAt(BLANK, text, at)) at = BLANK.lastIndex;
      else if (text.startsWith('<#', at)) at = endOf('#>', at + 2, start, 'a <# comment is never closed');
      else if (CLOSERS[character]) {
        tokens.push({ type: 'open', text: character, start });
        at = readCode(at + 1, depth + 1, tokens, at);
      } else if (character === ')' || character === '}') {
        if (CLOSERS[text.charAt(opened ?? -1)] !== character)
          throw new StopScan(at, `a ${character} closes nothing`);
        tokens.push({ type: 'close', text: character, start });
        return at + 1;
      } else if (ENDS_WORD.test(character)) tokens.push({ type: 'separator', text: character, start: at++ });
      else {
        at = text.startsWith('--%', at) ? indexOrEnd(text, '\n', at) : readWord(at, depth);
        tokens.push({ type: 'word', text: text.slice(start, at), start });
      }
    }
    if (opened !== undefined) throw new StopScan(opened, `a ${text[opened]} is never closed`);
    return text.length;
  }

  function endOf(closer: string, from: number, opened: number, cause: string): number {
    const found = text.indexOf(closer, from);
    if (found < 0) throw new StopScan(opened, cause);
    return found + closer.length;
  }

  function readWord(from: number, depth: number): number {
    let at = from;
    while (at < text.length && !ENDS_WORD.test(text.charAt(at))) {
      const character = text.charAt(at);
      const hereQuote = character === '@' && matchAt(HERE_STRING, text, at)?.[1];
      if (hereQuote) at = readHereString(at, hereQuote, depth);
      else if (IS_DOUBLE_QUOTE.test(character)) at = readExpandingString(at, depth);
      else if (IS_SINGLE_QUOTE.test(character)) {
        if (!matchAt(SINGLE_QUOTED, text, at)) throw new StopScan(at, 'a string is never closed');
        at = SINGLE_QUOTED.lastIndex;
      } else if (character === '#') {
        // Inside a word, # starts a comment in an expression but not in an argument.
        isAmbiguous ||= matchAt(BEFORE_QUOTE_OR_BRACKET, text, at) !== null;
        at++;
      } else if (text.startsWith('`\n', at)) break;
      else at = text.startsWith('$(', at) ? at + 1 : readCharacter(at, depth);
    }
    return at;
  }

  /** Reads an escape, a variable, a `$( )` or one plain character. */
  function readCharacter(at: number, depth: number): number {
    if (text[at] === '`') return at + 2;
    if (text[at] !== '$') return at + 1;
    if (text[at + 1] === '$') return at + 2;
    if (text[at + 1] === '(') return readCode(at + 2, depth + 1, [], at + 1);
    scanned.variables.push(at);
    if (matchAt(NAME_THEN_COLON, text, at) && !text.startsWith(STAND_IN, at))
      throw new StopScan(at, 'a colon directly follows a variable');
    return text[at + 1] === '{' ? endOf('}', at, at, 'a ${ is never closed') : at + 1;
  }

  function readExpandingString(opened: number, depth: number): number {
    for (let at = opened + 1; at < text.length; at = readCharacter(at, depth)) {
      if (IS_DOUBLE_QUOTE.test(text.charAt(at))) return at + 1;
    }
    throw new StopScan(opened, 'a string is never closed');
  }

  function readHereString(opened: number, quote: string, depth: number): number {
    const end = endOf(
      `\n${quote}@`,
      opened,
      opened,
      `no line starts with the ${quote}@ that ends a here-string`,
    );
    let at = opened + 2;
    while (quote === '"' && at < end - 3) at = readCharacter(at, depth);
    if (at > end) throw new StopScan();
    return end;
  }

  try {
    readCode(0, 0, scanned.tokens);
  } catch (stop) {
    if (!(stop instanceof StopScan)) throw stop;
    if (!isAmbiguous) scanned.mistake = stop.mistake;
  }
  return scanned;
}
