import { findSecrets } from '../secrets/find.ts';
import { BY_NAME, ON_COMMAND_LINE } from '../secrets/span.ts';
import { lineFinder } from '../text.ts';
import { note, type Problem, warning } from './problem.ts';

export function secretProblems(text: string): Problem[] {
  const lineOf = lineFinder(text);
  const lines = text.split('\n');
  const fix = 'Fetch it at boot from Secrets Manager or Parameter Store, and rotate it.';
  const spans = findSecrets(text)
    .filter(({ kind }) => kind)
    .sort((a, b) => a.start - b.start || b.end - a.end);
  let reportedUpTo = -Infinity;
  return spans.flatMap(({ kind, start, end }) => {
    // A key of many lines is one problem.
    const continues = start <= reportedUpTo + 2;
    reportedUpTo = Math.max(reportedUpTo, end);
    const message = `This looks like ${kind}. Any process on the instance can read user data.`;
    // A password in a comment is mostly an example. A key or token that is known by its shape is not.
    const line = lineOf(start);
    const isExample =
      (kind === BY_NAME || kind === ON_COMMAND_LINE) && /^[ \t]*#/.test(lines[line - 1] ?? '');
    return continues ? [] : (isExample ? note : warning)('embedded-secret', message, fix, line);
  });
}
