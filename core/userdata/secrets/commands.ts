import { anyOf, matchAt } from '../text.ts';
import { ANY_COMMAND, ARGUMENTS } from './arguments.ts';
import { spanToHide } from './harmless-values.ts';
import { secrecy } from './names.ts';
import { pipedSecrets } from './piped.ts';
import { positionalSecrets } from './positional.ts';
import { ON_COMMAND_LINE, type Span, shifted } from './span.ts';
import { readWord } from './words.ts';

/** `docker run -p3306:3306` publishes a port, `user:$TOKEN` names a variable, and `|` ends the command. */
const NO_SECRET = /^[\d.:]+:\d+$|^[\w.$@{}-]*:\$\{?[A-Za-z_]+\}?$|^[|<>&]/;

/** `s/old password/new/`: the pattern names a secret, so the replacement is one. */
const SED_REPLACEMENT = anyOf(
  [
    /\bs\/([^/\n]{1,120})\/([^/\n]{1,300})/,
    /\bs\|([^|\n]{1,120})\|([^|\n]{1,300})/,
    /\bs#([^#\n]{1,120})#([^#\n]{1,300})/,
    /\bs@([^@\n]{1,120})@([^@\n]{1,300})/,
    /\bs,([^,\n]{1,120}),([^,\n]{1,300})/,
  ],
  'g',
);

/** A line with its continuations. */
const LOGICAL_LINE = /(?:[\\`^|]\r?\n|[^\n])+/g;

/** Finds secrets that only their place in a command gives away. */
export function commandSecrets(text: string): Span[] {
  return [...text.matchAll(LOGICAL_LINE)].flatMap(({ 0: line, index }) =>
    [argumentSecrets, positionalSecrets, pipedSecrets, sedSecrets]
      .flatMap((find) => find(line))
      .map((span) => shifted(span, index)),
  );
}

function argumentSecrets(line: string): Span[] {
  const spans: Span[] = [];
  for (const [command, before] of ANY_COMMAND.test(line) ? ARGUMENTS : []) {
    const named = line.search(command);
    if (named < 0) continue;
    for (let match = matchAt(before, line, named); match; ) {
      const word = readWord(line, match.index + match[0].length);
      const harmless = NO_SECRET.test(line.slice(word.start, word.end)) && !word.quote?.includes("'");
      if (!harmless) spans.push(...spanToHide(line, word, 'secret', ON_COMMAND_LINE));
      match = matchAt(before, line, Math.max(word.end, match.index + 1));
    }
  }
  return spans;
}

function sedSecrets(line: string): Span[] {
  if (!/\b(?:sed|perl)\b/.test(line)) return [];
  return [...line.matchAll(SED_REPLACEMENT)].flatMap((match) => {
    const [pattern = '', replacement = ''] = match.slice(1).filter(Boolean);
    const namesSecret =
      /change_?me|key(?!s?File|Auth|Alg|board|map)/i.test(pattern) ||
      pattern.match(/[\w-]+/g)?.some((name) => secrecy(name) === 'secret');
    // With only the pattern's own words and variables, it brings in no literal.
    const added =
      replacement.replace(/\$\{?(?:[a-z_]{2,60}|[A-Z_]{2,60})\b\}?/g, '').match(/[^\s"',=:;()]+/g) ?? [];
    const isFilledIn = line.charAt(match.index - 1) === '"' && added.every((word) => pattern.includes(word));
    if (!namesSecret || isFilledIn || / (?:yes|no)$/.test(replacement)) return [];
    const end = match.index + match[0].length;
    return spanToHide(line, { start: end - replacement.length, end }, 'secret');
  });
}
