import { maskTogether } from '../userdata/mask.ts';
import type { BootReading } from './judge.ts';
import { isFailure } from './verdict.ts';

const LINES_BEFORE = 15;
const LINES_AFTER = 2;
const SHOWN_LENGTH = 240;
/** More is masked than is shown, since a secret such as a private key is known by the line that opens it. */
const MASKED_LINES = 300;
const MASKED_LENGTH = 2000;

/**
 * The masked lines around a failure, for a terminal only. Secrets that are found in `userData` are hidden too,
 * because a script may print one with no name beside it.
 */
export function excerptOf({ verdict, lines, at }: BootReading, userData: string[] = []): string[] {
  if (at === undefined || !isFailure(verdict)) return [];
  const program = lines[at]?.program;
  const textsOf = (from: number, to: number) =>
    lines
      .slice(from, to)
      .filter((line) => program === undefined || line.program === program)
      .map(({ text }) => text.slice(0, MASKED_LENGTH));
  const before = textsOf(0, at).slice(-MASKED_LINES);
  const rest = textsOf(at, at + 1 + LINES_AFTER);
  const [masked = ''] = maskTogether([[...before, ...rest].join('\n'), ...userData]);
  return masked
    .split('\n')
    .slice(Math.max(0, before.length - LINES_BEFORE))
    .map((line) => (line.length > SHOWN_LENGTH ? `${line.slice(0, SHOWN_LENGTH)}…` : line));
}
