import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { shareEqualParts } from '../../../core/store/share-equal-parts.ts';

it('shares what is equal, and tells apart what only looks alike', () => {
  const [a, b] = shareEqualParts([
    { id: 1, desired: { hash: 'x', watches: [] }, other: [] },
    { id: '1', desired: { hash: 'x', watches: [] }, other: {} },
  ]);
  expect(a.desired).toBe(b.desired);
  expect([a.id, b.id, a.other, b.other]).toStrictEqual([1, '1', [], {}]);
});

it('changes no value', () => {
  const leaf = fc.constantFrom(0, 1, '0', '1', 'a', '', true, false, null);
  const part = fc.anything({ values: [leaf], key: fc.constantFrom('0', '1', 'a'), maxDepth: 3, maxKeys: 2 });
  const property = fc.property(fc.array(fc.record({ part })), (records) => {
    const text = JSON.stringify(records);
    expect(JSON.stringify(shareEqualParts(JSON.parse(text)))).toBe(text);
  });
  fc.assert(property, { seed: 1 });
});
