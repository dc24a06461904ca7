import { expect, it } from 'vitest';
import { assess } from '../../../core/checks/assess.ts';
import { contentBeforeOpenEdits } from '../../../core/checks/edit/edits.ts';
import { edit } from '../../../core/checks/edit/index.ts';
import { createLibrary } from '../../../core/checks/library.ts';
import { observeStored } from '../../../core/checks/observe.ts';
import { addWrites, attribute } from '../../../core/checks/writes.ts';
import { noKnowledge } from '../../../core/model/knowledge.ts';
import { MINUTE } from '../../../core/model/time.ts';

const library = createLibrary((hash) => Promise.reject(new Error(`No content ${hash}`)));
const script = (word) => ({ hash: library.add(Buffer.from(`#!/bin/sh\necho ${word}\n`)), timing: 'once' });
const boothook = (word) => ({
  hash: library.add(Buffer.from(`#cloud-boothook\n#!/bin/sh\necho ${word}\n`)),
  timing: 'every-boot',
});
const original = script('original');
const instance = { state: 'stopped', launchTime: 0, tags: {} };
const resolver = { fromGroup: async () => undefined };

/** What is known of an instance on its baseline, once each content has been written and seen in turn. */
async function after(contents) {
  let knowledge = observeStored(noKnowledge(), original, instance, 0);
  knowledge.userData.desired = { source: 'baseline', kind: 'baseline', version: '1', hash: original.hash };
  for (const [index, content] of contents.entries()) {
    const now = (index + 1) * 10 * MINUTE;
    const written = addWrites(knowledge, [{ id: `w${index}`, at: now - 2 * MINUTE, actor: { name: 'bob' } }]);
    const seen = attribute(observeStored(written, content, instance, now));
    knowledge = await edit.gather(seen, { instance, resolver, library, now, previous: { knowledge } });
  }
  return knowledge;
}

const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));

it('keeps a row small and critical when a boothook is rewritten thousands of times', async () => {
  const knowledge = await after(many(2500, boothook));
  expect(JSON.stringify(knowledge).length).toBeLessThan(12_000);
  expect(assess(knowledge, 0)).toMatchObject({
    critical: true,
    change: { actor: { name: 'bob' } },
    reason: expect.stringContaining('2,499 earlier edits'),
  });
  expect(contentBeforeOpenEdits(knowledge)).toBe(original.hash);
});

it('does not let a flood of harmless changes push out a critical edit, which one Accept still closes', async () => {
  const planted = boothook('planted');
  const knowledge = await after([planted, ...many(100, (n) => (n % 2 ? original : script(n)))]);
  expect(knowledge.changes.map(({ to }) => to)).not.toContain(planted.hash);
  expect(assess(knowledge, 0)).toMatchObject({ critical: true, change: { hash: planted.hash } });
  const accepted = edit.accept(knowledge, edit.judge(knowledge, 0), { by: 'alice', at: 0 });
  expect(assess(accepted, 0)).toMatchObject({ status: 'in-sync', critical: false });
});
