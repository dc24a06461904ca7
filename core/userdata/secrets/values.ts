import { anyOf, inSequence, matchAt } from '../text.ts';
import { spanToHide } from './harmless-values.ts';
import { closingQuote, type Extent, readQuoted, readWord } from './words.ts';

/** A value that a command fetches. One that `echo` prints is as good as written. */
const FETCHED = inSequence(
  [
    /"?/,
    anyOf([
      /\\?\$\((?![ \t]*(?:echo|printf)\b(?! +"?\$\{?\w+\}?"? *\|))/,
      /`(?!echo|printf)[a-z]+ /,
      // In PowerShell: a property, or a cmdlet.
      /\$[a-z]+\.[A-Z]\w+(?:\s|$)/,
      /\((?:Get|ConvertTo|New|Invoke)-|(?:Get|ConvertTo|New|Invoke|Read)-[A-Z]\w+(?:\s|$)/,
    ]),
  ],
  'y',
);
/** A value that starts on the next line, and is found there by its indentation. */
const OPENS_BLOCK = /[|>][-+\d]{0,2}[ \t]{0,80}(?:#|\r?\n|$)|[[{][ \t]{0,80}\r?\n/y;
/** A variable, or a placeholder such as WordPress's, in single quotes. */
const QUOTED_NAME = /'(?:\$\{?(?:[a-z_]{2,60}|[A-Z_]{2,60})\}?|password_here)'(?!')/y;
const SCHEME = /^(?:Bearer|Basic|token|Splunk|ApiKey) +/i;

/** A command with arguments, a cmdlet, a call or a type's member, a property, or a block. */
const POWERSHELL_CODE =
  /(?:if|switch|foreach) ?\(|try ?\{|(?:Get|New|Generate)[A-Z][a-z]{2,20}(?:[A-Z][a-z]{2,20}){0,3}(?:\s|$)|[A-Za-z][\w.]{0,40}(?:-[A-Z][a-z]|\.exe\b)|(?:aws|gcloud|vault|az|openssl) [a-z]|(?:get|new|invoke|convertto|read)-[a-z]+ |[&-] ?[\w$"]|\[[\w.]{1,80}\](?:::|\$|\()|@?\((?![ \t]*["'])|\$\w{1,60}[.[]/y;

/** Whether `$name = …` is given code and not a literal. A literal inside that code is found by what takes it. */
export const isPowerShellCode = (text: string, nameEnd: number, at: number): boolean =>
  /^\s*=\s*$/.test(text.slice(nameEnd, at)) && matchAt(POWERSHELL_CODE, text, at) !== null;

/** The literal at this offset, if there is one. `enclosing` is the quote of any string that it stands in. */
export function readValue(
  text: string,
  at: number,
  enclosing: string | undefined,
  wholeLine: boolean,
): Extent | undefined {
  if (matchAt(FETCHED, text, at) || matchAt(OPENS_BLOCK, text, at)) return undefined;
  // The string ends here, and the value is what is joined to it: `"password="hunter2`.
  if (enclosing && text[at] === enclosing) return readWord(text, at + 1);
  const quoted = readQuoted(text, at);
  // Inside double quotes, single ones do not keep a variable from being filled in.
  if (quoted && enclosing === '"' && matchAt(QUOTED_NAME, text, at)) return undefined;
  if (quoted) return quoted;
  const word = readWord(text, at);
  if (!wholeLine && !enclosing && !text.startsWith('$(', at)) return word;

  const rest = restOfString(text, at, enclosing);
  if (startsHarmlessly(rest, word.end - at)) return undefined;
  const start = at + (SCHEME.exec(rest)?.[0].length ?? 0);
  const end = at + rest.trimEnd().length;
  // An apostrophe earlier in the line may only have looked like a quote.
  const glued =
    enclosing && closingQuote(text, enclosing, end, end + 1) === end && /\w/.test(text.charAt(end + 1));
  return { start, end: glued ? readWord(text, end + 1).end : end };
}

/** The text from `at` up to the closing quote, or else to the end of the line. */
function restOfString(text: string, at: number, quote: string | undefined): string {
  if (quote === '"') return matchAt(/(?:[^"\\\n]|\\.)*/y, text, at)?.[0] ?? '';
  return matchAt(quote ? /[^'\n]*/y : /[^\n]*/y, text, at)?.[0] ?? '';
}

/** Whether the first word is no secret, and shows that the rest is none either, as in `$TOKEN  # from SSM`. */
function startsHarmlessly(rest: string, wordLength: number): boolean {
  const end = Math.min(wordLength, rest.length);
  if (rest.length >= 400 || spanToHide(rest, { start: 0, end }, 'secret').length > 0) return false;
  return end === rest.trimEnd().length || /^[$%]|^\S+ +#/.test(rest);
}
