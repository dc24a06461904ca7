import { findSecrets } from '../secrets/find.ts';
import { lineFinder } from '../text.ts';
import { type Problem, warning } from './problem.ts';

export function secretProblems(text: string): Problem[] {
  const lineOf = lineFinder(text);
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
    return continues ? [] : warning('embedded-secret', message, fix, lineOf(start));
  });
}
