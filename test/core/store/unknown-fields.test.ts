import { expect, it } from 'vitest';
import * as z from 'zod';
import { findUnknownFields, withUnknownFields } from '../../../core/store/unknown-fields.ts';

const schema = z.object({
  note: z.string().optional(),
  lease: z.object({ by: z.string() }).optional(),
  changes: z.array(z.object({ to: z.string(), accepted: z.boolean().optional() })),
});
const stored = {
  note: 'known',
  x: 1,
  lease: { by: 'a', x: 2 },
  changes: [
    { to: 'a', x: 3 },
    { to: 'b', x: 4 },
  ],
};
const rewrite = (record) => withUnknownFields(record, findUnknownFields(stored, schema.parse(stored)));

it('finds nothing in an item that the schema covers', () => {
  const known = schema.parse(stored);
  expect(findUnknownFields(known, schema.parse(known))).toBeUndefined();
});

it('puts every unknown field back', () => {
  expect(rewrite(schema.parse(stored))).toEqual(stored);
});

it('brings back neither a known field nor an object that was removed', () => {
  expect(rewrite({ changes: [] })).toEqual({ x: 1, changes: [] });
});

it('follows an element that has moved and gained a field, and gives a new element nothing', () => {
  expect(rewrite({ changes: [{ to: 'b', accepted: true }, { to: 'c' }] }).changes).toEqual([
    { to: 'b', accepted: true, x: 4 },
    { to: 'c' },
  ]);
});
