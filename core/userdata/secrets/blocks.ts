import { anyOf } from '../text.ts';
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
/** The variable that takes a here-document: `NAME=$(cat`, `NAME =` or `read NAME`. */
const TAKES_HEREDOC = /(\w{1,100})(?:="?\$\(cat| ?= ?| )$/;

/** Finds secrets that span lines, whose marker may be far from the line that changed. */
export function blockSecrets(text: string): Span[] {
  return [...privateKeys(text), ...heredocs(splitLines(text))];
}

function privateKeys(text: string): Span[] {
  const spans: Span[] = [];
  for (const { 0: marker, index } of text.matchAll(PRIVATE_KEY)) {
    if (index < (spans.at(-1)?.end ?? 0)) continue;
    const start = index + marker.length;
    const length = text.slice(start).search(/-{4,5} ?END |(?<=Private-MAC: \w{1,64})\b/);
    spans.push({ start, end: length < 0 ? text.length : start + length, kind: 'a private key' });
  }
  return spans;
}

function heredocs(lines: TextLine[]): Span[] {
  const spans: Span[] = [];
  let delimiter: string | undefined;
  for (const line of lines) {
    if (!delimiter) delimiter = secretDelimiter(line.text);
    else if (line.text.trim().replace(/[)"]{1,2}$/, '') === delimiter) delimiter = undefined;
    else spans.push(wholeLine(line));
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
