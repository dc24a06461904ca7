import { expect, it } from 'vitest';
import { firstFew } from '../../../core/model/plural.ts';

it.each([
  ['abc', undefined, 'a, b, c'],
  ['abcd', undefined, 'a, b, c and 1 more'],
  ['a', 1, 'a'],
  ['abc', 1, 'a and 2 more'],
])('shortens the list %s to %s names', (letters, shown, text) => {
  expect(firstFew([...letters], shown)).toBe(text);
});
