import { expect, test } from 'vitest';
import { readDifference, withinBudget } from '../../../core/dispatch/difference.ts';
import { shortDigest } from '../../../core/model/delivery.ts';
import { TooSlowError, withTimeLimit } from '../../../core/model/time-limit.ts';
import { alertOf, member } from '../channels/slack/alerts.ts';

const backtrackForYears = () => /^(a+)+$/.test(`${'a'.repeat(80)}b`);

test('a time limit interrupts a regular expression, and lets results and other errors through', () => {
  expect(() => withTimeLimit(20, backtrackForYears)).toThrow(TooSlowError);
  expect(withTimeLimit(60_000, () => 7)).toBe(7);
  expect(() => withTimeLimit(60_000, () => JSON.parse('{'))).toThrow(SyntaxError);
});

test('slow diffs use up an invocation’s time, and only one that had the full limit is blamed', () => {
  const invocation = { diffTime: 0 };
  let started = 0;
  const errors = Array.from({ length: 50 }, () => {
    try {
      return withinBudget(invocation, () => ++started && backtrackForYears());
    } catch (error) {
      return error;
    }
  });
  expect(errors.every((error) => error instanceof Error)).toBe(true);
  expect(errors.map((error) => error instanceof TooSlowError).lastIndexOf(true)).toBe(0);
  expect(started).toBeLessThanOrEqual(10);
});

test('content that was too slow twice is not even read again', async () => {
  const evidence = { desired: { hash: 'b' }, actual: { hash: 'a', is: 'stored' } };
  const checkpoint = { slowDiff: { of: shortDigest(['a', 'b']), tries: 2 } };
  expect(await readDifference({ service: {} }, alertOf([member(1)], { evidence }), checkpoint)).toBe(
    'too-slow',
  );
});
