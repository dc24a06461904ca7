import { anyOf, inSequence, matchAt } from '../text.ts';
import { holdsOnlyVariables, spanToHide } from './harmless-values.ts';
import { isSecretFile } from './names.ts';
import { ON_COMMAND_LINE, type Span } from './span.ts';
import { type Extent, readWord } from './words.ts';

const PROGRAM = anyOf([
  /(?:ch|smb|vnc|ht|sasl|k)?passwd2?/,
  /kinit|realm|adcli|cryptsetup|newusers|ConvertTo-SecureString|mysql_secure_installation/,
]);

/** Commands that read a password from their input. */
export const READS_PASSWORD = anyOf([
  new RegExp(String.raw`(?<![\w/.-])(?:/[\w/]{1,20}bin/)?(?:${PROGRAM.source})\b`),
  /\bsecret create\b|\bipa-\w+-install\b|\bsudo -S\b/,
  // Any tool's `login` or `set-password`, after a pipe or before a here-document.
  /\|[^|&;]{1,80}\b(?:login|set-?pass\w*)(?![\w./-])|\b(?:login|set-?pass\w*) [^|<]{0,80}<</,
  /-keystore add\b|-stdin\b|--with-token|-fd[ =]0/,
]);

const DECODES = /\bbase64 +-[-dD]|\bxxd -r/;
const PRINTS = /\b(?:echo|printf|yes|Write-Output)[ \t]+(?:-[neE]{1,2}[ \t]+)?/g;
const OUTPUT_FILE = inSequence(
  [
    />|\btee[ \t](?:[ \t]*-a[ \t])?|\b(?:Out-File|(?:Set|Add)-Content) (?:-\w{0,7}Path )?/,
    /[ \t]*["']?([^\s"'>;|&]{1,300})/,
  ],
  'g',
);
/** What stands before input that no `echo` prints. */
const BEFORE_INPUT = anyOf(
  [
    /<<<[ \t]*/,
    /(?=["'][^"'\n]{1,200}["'] ?\| ?(?:ConvertTo-Secure|Out-File|(?:Set|Add)-Content))/,
    /-Content (?:-\w{0,7}Path )?\S{1,300} (?:-Value )?(?![-|])/,
  ],
  'i',
);
const USER_AND_VARIABLE = /^[\w${}-]+:\$\{?[A-Za-z_]+\}?$/;

export const writesSecretFile = (line: string): boolean =>
  [...line.matchAll(OUTPUT_FILE)].some(([, path = '']) => isSecretFile(path));

/** Finds what is fed to a command that reads a password, to a decoder, or into a file of secrets. */
export function pipedSecrets(line: string): Span[] {
  const reads = READS_PASSWORD.test(line);
  if (!reads && !DECODES.test(line) && !writesSecretFile(line)) return [];
  const inputs = printed(line).filter(
    ({ start, end, quote }) =>
      quote === "'" ||
      !(USER_AND_VARIABLE.test(line.slice(start, end)) || holdsOnlyVariables(line.slice(start, end))),
  );
  const direct = BEFORE_INPUT.exec(line);
  if (direct) inputs.push(readWord(line, direct.index + direct[0].length));
  return inputs.flatMap((input) => spanToHide(line, input, 'secret', reads ? ON_COMMAND_LINE : undefined));
}

/** The arguments of each `echo` or the like that has a pipe or a redirection after it. */
function printed(line: string): Extent[] {
  const lastOutlet = Math.max(line.lastIndexOf('|'), line.lastIndexOf('>'));
  const found: Extent[] = [];
  for (let match = matchAt(PRINTS, line, 0); match; ) {
    const start = match.index + match[0].length;
    if (start > lastOutlet) break;
    const end = argumentsEnd(line, start);
    const first = readWord(line, start);
    const isOneWord = first.end + (first.quote?.length ?? 0) === end;
    found.push(isOneWord ? first : { start, end });
    match = matchAt(PRINTS, line, end);
  }
  return found;
}

function argumentsEnd(line: string, start: number): number {
  let end = start;
  for (let at = start; at < line.length && !'|>'.includes(line.charAt(at)); ) {
    const word = readWord(line, at);
    end = Math.max(word.end + (word.quote?.length ?? 0), at + 1);
    at = end + (matchAt(/\s*/y, line, end)?.[0].length ?? 0);
  }
  return end;
}
