import { lineFinder, lineOfMatch } from '../text.ts';
import type { CloudConfig } from '../types.ts';
import { asList, asMapping } from '../values.ts';
import { CLOUD_CONFIG } from './cloud-config-shape.ts';
import { type Problem, warning } from './problem.ts';
import { lineAt, meantKey, mismatches } from './shape.ts';

/** Keys of a valid cloud-config that do not have the effect that was meant: repeated, unknown or of the wrong type. */
export function keyProblems({ text, value, positions }: CloudConfig): Problem[] {
  const lines = text.split('\n');
  const misfits = mismatches(value, CLOUD_CONFIG).flatMap((mismatch) => {
    const line = lineAt(positions, mismatch.path);
    if ('expected' in mismatch) {
      const message = `This must be ${mismatch.expected}, so cloud-init's schema refuses it and its module may fail.`;
      return warning('wrong-type', message, 'Check the dashes, the indentation and the quotes.', line);
    }
    // A key that only holds an anchor for later use is meant to be ignored.
    if (/: +&\w/.test(lines[(line ?? 0) - 1] ?? '') && mismatch.path.length === 1) return [];
    const meant = meantKey(mismatch.path.at(-1) ?? '', mismatch.known);
    if (meant)
      return warning(
        'misspelt-key',
        'cloud-init does not know this key, and ignores it.',
        `Write ${meant}.`,
        line,
      );
    const fix = "Check its indentation, and look it up in cloud-init's module reference.";
    return warning('unknown-key', 'cloud-init does not read this key here, and ignores it.', fix, line);
  });
  return [
    ...repeatedKeys(text),
    ...noBreakSpaces(text),
    ...misfits,
    ...joinedPackages({ text, value, positions }),
  ];
}

/** `- nginx jq` asks for one package with a space in its name. */
function joinedPackages({ value, positions }: CloudConfig): Problem[] {
  const message = 'This is read as the name of one package, so the install fails.';
  return asList(asMapping(value).packages).flatMap((name, index) =>
    typeof name === 'string' && /^[a-z][\w.+-]*,? +[a-z]/.test(name)
      ? warning(
          'wrong-type',
          message,
          'Give each package an item of its own.',
          lineAt(positions, ['packages', String(index)]),
        )
      : [],
  );
}

/** Text that is copied from a web page may have no-break spaces, which YAML reads as letters. */
const NO_BREAK_SPACES: [RegExp, string][] = [
  [/^ {0,40}(?:- )?\w[\w-]{0,60}:\u00a0/m, 'follows this key, so YAML does not read it as a key'],
  [/^\u00a0/m, 'starts this line, so YAML does not read it as indented'],
  [/-\u00a0(?<=:\r?\n {0,40}..)/, 'follows this dash, so YAML does not read it as an item'],
];

function noBreakSpaces(text: string): Problem[] {
  return NO_BREAK_SPACES.flatMap(([pattern, effect]) => {
    const line = lineOfMatch(text, pattern);
    const message = `A no-break space ${effect}.`;
    return line ? warning('invalid-yaml', message, 'Replace it with a plain space.', line) : [];
  });
}

function repeatedKeys(text: string): Problem[] {
  const lineOf = lineFinder(text);
  const keys = [...text.matchAll(/^([\w-]+):/gm)];
  const lastUse = new Map(keys.map(({ 1: key, index }) => [key, index]));
  const message = 'This key is given again further down, and only the last one counts.';
  return keys
    .filter(({ 1: key, index }) => lastUse.get(key) !== index)
    .map(({ index }) => warning('overwritten', message, 'Merge the two into one.', lineOf(index)));
}
