import { expect, it } from 'vitest';
import { findStaleMutations } from './chaos/mutation-list.ts';

it('finds the code that each mutation changes', () => {
  expect(findStaleMutations()).toEqual([]);
});
