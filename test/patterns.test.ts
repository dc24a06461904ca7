import { expect, it } from 'vitest';
import { backtracking } from './patterns/backtracking.ts';
import { collectPatterns, readSource } from './patterns/collect.ts';

/** The files that construct a pattern inside a function, once for each place, and why that is safe. */
const BUILDS_LATER = [
  // A parameter's pattern from our own SSM document, tried on a value that we made.
  'core/remedies/run/payload/protocol.ts',
  // The builders themselves. They are called only on import, so their results are checked.
  'core/userdata/secrets/arguments.ts',
  'core/userdata/text.ts',
  'core/userdata/text.ts',
];

it('proves every pattern of the product linear', async () => {
  const { patterns, built, buildsLater } = await collectPatterns();
  expect(built.map(({ source }) => source).join()).toContain('mkpasswd');
  expect(buildsLater).toEqual(BUILDS_LATER);
  const slow = patterns.flatMap((pattern) => {
    const why = backtracking(pattern);
    return why ? `${pattern.file}: /${pattern.source}/${pattern.flags} is ${why}` : [];
  });
  expect(slow.join('\n')).toBe('');
});

it.each([
  ['nested repeats', /^(?:a+)+$/],
  ['a search that starts again inside a run', /\s+$/],
  ['bounded repeats that compete', /mkpasswd,(?:-m,\S{1,200},|-\S{1,30},){0,4}(?!-)/],
  ['a lookahead that fails after a repeat', /[ \t]+(?=\n)/],
  ['a repeat inside a lookahead', /a(?=.*b)/],
  ['a slow alternative beside a quick one', /<[^>]*>|</g],
])('finds %s', (_, pattern) => {
  expect(backtracking(pattern)).toMatch(/polynomial|exponential/);
});

it('sees a new literal, and a pattern that is built in a function', () => {
  const found = readSource(
    'new.ts',
    'export const f = (a: string) => /b+$/.test(a) && a.match("c+") && RegExp(a);',
  );
  expect(found.literals).toEqual([{ file: 'new.ts', source: 'b+$', flags: '' }]);
  expect(found.buildsLater).toEqual(['new.ts', 'new.ts']);
});
