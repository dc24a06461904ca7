import { anyOf, matchAt } from '../text.ts';
import { holdsOnlyVariables } from './harmless-values.ts';
import { secrecy } from './names.ts';
import { READS_PASSWORD, writesSecretFile } from './piped.ts';
import { type Span, splitLines, type TextLine, wholeLine } from './span.ts';

const HEREDOC = /(?<!<)<<-?[ \t]{0,8}\\?["']?([A-Za-z_!][\w-]{0,60})/;
const PRIVATE_KEY = anyOf(
  [
    /-{4,5} ?BEGIN [A-Z\d ]{0,40}(?:PRIVATE|SECRET|Static) (?:KEY|key)[A-Z\d ]{0,8}-{4,5}/,
    /^PuTTY-User-Key-File.{0,40}/,
  ],
  'gm',
);
/** A line that a key may hold: nothing, one word, or a header. */
const KEY_LINE =
  /\r?\n[ \t]*(?:(?:Proc-Type|DEK-Info|Encryption|Comment|\w{1,8}-Lines): .*|\S+)?(?=\r?\n|$)/y;
/** The variable that takes a here-document: `NAME=$(cat`, `NAME =` or `read NAME`. */
const TAKES_HEREDOC = /(?<![\w/.-])(\w{1,100})(?:="?\$\(cat| ?= ?| )$/;

/** Finds secrets that span lines, whose marker may be far from the line that changed. */
export function blockSecrets(text: string): Span[] {
  return [...privateKeys(text), ...heredocs(splitLines(text))];
}

function privateKeys(text: string): Span[] {
  const spans: Span[] = [];
  /** The distance from a key's start to its end marker. Once there is none, there is none for later keys either. */
  let length = 0;
  for (const { 0: marker, index } of text.matchAll(PRIVATE_KEY)) {
    if (index < (spans.at(-1)?.end ?? 0)) continue;
    const start = index + marker.length;
    length = length < 0 ? length : text.slice(start).search(/-{4,5} ?END |(?<=Private-MAC: \w{1,64})\b/);
    const end = length < 0 ? endOfKeyLines(text, start) : start + length;
    if (/\w/.test(text.slice(start, end))) spans.push({ start, end, kind: 'a private key' });
  }
  return spans;
}

/** Where a key with no end marker ends. A script may only mention the marker, as in a `grep`. */
function endOfKeyLines(text: string, start: number): number {
  let end = start + (matchAt(/[\w+/=\\ ]*/y, text, start)?.[0].length ?? 0);
  while (matchAt(KEY_LINE, text, end)) end = KEY_LINE.lastIndex;
  return end;
}

const COMMENT = /^[ \t]*#+/;
const MENTIONS_HEREDOC = /^[^"'<]*(?:"[^"<]*|'[^'<]*)<<|\s#[^<#]*<</;
const IN_TRAILING_COMMENT = /^[^"'<#]*[^"'<#\s][ \t]{1,80}#[^<]*<</;

/** The line as the closing word of a here-document, which may also end a string or a substitution. */
const asDelimiter = (line: string) => line.trim().replace(/[)"']{1,2}$/, '');

function heredocs(lines: TextLine[]): Span[] {
  const spans: Span[] = [];
  const lastAlone = new Map(lines.map((line, index) => [asDelimiter(line.text), index]));
  let open: { delimiter: string; inComment: boolean } | undefined;
  for (const [index, line] of lines.entries()) {
    // A here-document that is commented out ends with the comment.
    if (open?.inComment && !COMMENT.test(line.text)) open = undefined;
    if (!open) {
      const delimiter = secretDelimiter(line.text);
      const inComment = COMMENT.test(line.text);
      if (!delimiter || IN_TRAILING_COMMENT.test(line.text)) continue;
      // In a message, `<<` opens nothing, and no later line closes it.
      const isMentioned =
        !inComment && (lastAlone.get(delimiter) ?? 0) <= index && MENTIONS_HEREDOC.test(line.text);
      if (!isMentioned) open = { delimiter, inComment };
    } else if (asDelimiter(open.inComment ? line.text.replace(COMMENT, '') : line.text) === open.delimiter)
      open = undefined;
    else if (!holdsOnlyVariables(line.text)) spans.push(wholeLine(line));
  }
  return spans;
}

/** The word that ends the here-document which this line opens, if that holds a secret. */
function secretDelimiter(line: string): string | undefined {
  const opened = HEREDOC.exec(line);
  if (!opened) return undefined;
  const before = line.slice(Math.max(0, opened.index - 120), opened.index).replace(/cat $/, 'cat');
  const variable = TAKES_HEREDOC.exec(before)?.[1] ?? '';
  const isSecret =
    secrecy(variable) === 'secret' ||
    READS_PASSWORD.test(line) ||
    writesSecretFile(line) ||
    /base64 +-[-dD]/.test(line);
  return isSecret ? opened[1] : undefined;
}
