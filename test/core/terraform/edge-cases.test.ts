import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { planOutcome } from '../../../core/terraform/fail-on.ts';
import { toMarkdown } from '../../../core/terraform/markdown.ts';
import { parsePlan } from '../../../core/terraform/plan.ts';
import { entriesOf } from '../../../core/terraform/report.ts';
import { reviewPlan } from '../../../core/terraform/review.ts';
import { planOf, recorded, report, review } from './plans.ts';

/** The report on one recorded resource, after `edit` has changed its `change`. */
async function edited(name: string, edit: (change: ReturnType<typeof recorded>) => void) {
  const resource = recorded(name);
  edit(resource.change);
  const [change] = (await report(planOf(resource))).changes;
  return { ...change, everything: JSON.stringify(change) };
}

test.each([
  ['only the old value', { before_sensitive: { user_data: true } }],
  ['only the new value', { after_sensitive: { user_data: true } }],
  ['the whole resource', { after_sensitive: true }],
])('a mark on %s hides both sides of the content', async (_, marks) => {
  const change = await edited('in_place', (planned) => Object.assign(planned, marks));
  expect(change.withheld).toBe('sensitive');
  expect(change.everything).not.toContain('echo release');
});

test('the lint of sensitive content gives the rule and nothing of the content', async () => {
  const change = await edited('aws_instance.sensitive', ({ after }) => {
    after.user_data = '#cloud-config\nhush_hush_key: [\n';
  });
  expect(change.problems).toMatchObject([
    { severity: 'error', message: expect.stringContaining('sensitive') },
  ]);
  expect(change.everything).not.toContain('hush');
});

test('a sensitive address is not printed among the losses', async () => {
  const change = await edited('new_image', ({ before, before_sensitive }) => {
    before.private_ip = '10.9.8.7';
    before_sensitive.private_ip = true;
  });
  expect(change.everything).not.toContain('10.9.8.7');
});

test('a set element in a replace path is not printed', async () => {
  const change = await edited('new_image', (planned) => {
    planned.replace_paths = [['ebs_block_device', { kms_key_id: 'hush' }, 'volume_size']];
  });
  expect(change.summary).toBe('Terraform replaces the instance because ebs_block_device changes.');
});

test('just after an upgrade to provider 6, the new content is linted although the old is a hash', async () => {
  const change = await edited('broken', ({ before }) => {
    before.user_data = createHash('sha1').update('#!/bin/sh\n').digest('hex');
  });
  expect(change).toMatchObject({ withheld: 'hashed', problems: [{ severity: 'error' }] });
});

test("provider 5's hash of nothing is no user data", async () => {
  const change = await edited('added', ({ before }) => {
    before.user_data = createHash('sha1').digest('hex');
  });
  expect(change.diff).toContain('+echo release 2');
});

test('create_before_destroy cannot work with a fixed private IP', async () => {
  const change = await edited('aws_instance.new_first', ({ before, after, after_unknown }) => {
    after.private_ip = before.private_ip;
    after_unknown.private_ip = false;
  });
  expect(change.everything).toContain('so the launch fails');
  expect(change.everything).not.toContain('the private IP');
});

test('a replacement that forgets the old instance loses nothing', async () => {
  const change = await edited('new_image', (planned) =>
    Object.assign(planned, { actions: ['create', 'forget'] }),
  );
  expect(change).toMatchObject({
    effect: 'replace',
    consequences: [expect.stringContaining('not destroyed')],
  });
});

test('termination protection fails a replacement', async () => {
  const change = await edited('new_image', ({ before }) =>
    Object.assign(before, { disable_api_termination: true }),
  );
  expect(change.everything).toContain('the apply fails at the delete');
});

test('a one-time Spot Instance cannot be updated in place', async () => {
  const change = await edited('in_place', ({ before }) => {
    before.instance_market_options = [{ spot_options: [{ spot_instance_type: 'one-time' }] }];
  });
  expect(change.consequences?.[0]).toContain('cannot be stopped');
});

test('one destroyed and one created instance are offered as a move', async () => {
  const plan = planOf(recorded('aws_instance.keyed["old"]'), recorded('aws_instance.keyed["new"]'));
  expect((await report(plan)).changes[0]?.advice).toContain('to   = aws_instance.keyed["new"]');
});

test('past the limit on content, effects are still reported and the lint is undecided', async () => {
  const hosts = ['in_place', 'boothook', 'elastic'].map((name) => recorded(name));
  const plan = parsePlan(JSON.stringify(planOf(...hosts)));
  const limited = await reviewPlan(plan, { workLimit: 1 });
  // The third host has the same content as the first, which costs nothing more.
  expect(limited.changes.map(({ effect, content }) => [effect, content?.withheld])).toEqual([
    ['restart', undefined],
    ['restart', 'skipped'],
    ['restart', undefined],
  ]);
  expect(planOutcome(limited, new Set(['lint']))).toBe('undecided');
  expect(planOutcome(await reviewPlan(plan), new Set(['lint']))).toBe('ok');
});

test('says when the module overwrites a version that was published by hand', async () => {
  const object = { key: 'desired/web', content_base64: btoa('#!/bin/sh\n') };
  const after = { ...object, metadata: { 'managed-by': 'terraform', release: '2' } };
  const notesAfter = async (metadata: object) => {
    const change = { actions: ['update'], before: { ...object, metadata }, after };
    return (await report(planOf({ address: 'aws_s3_object.desired', type: 'aws_s3_object', change }))).notes;
  };
  expect(await notesAfter({ release: '2' })).toMatchObject([
    { kind: 'publish', summary: expect.stringContaining('published outside Terraform') },
  ]);
  expect(await notesAfter({ 'managed-by': 'terraform', release: '1' })).toEqual([]);
});

test.each(['before', 'after'])(
  "the module's sensitive label, %s the apply, hides its diff and those of its instances",
  async (side) => {
    const versionOf = (word) => ({ key: 'desired/web', content_base64: btoa(`#!/bin/sh\necho ${word}\n`) });
    const change = { actions: ['update'], before: versionOf('hush'), after: versionOf('hushed') };
    change[side].metadata = { sensitive: 'true' };
    const [follower, other] = [recorded('in_place'), recorded('resized_and_edited')];
    follower.change[side].tags = { 'userdata-drift:desired': 'web' };
    const object = { address: 'aws_s3_object.desired', type: 'aws_s3_object', change };

    const { changes, notes } = await report(planOf(object, follower, other));
    expect([...notes, ...changes].map(({ withheld }) => withheld)).toEqual([
      'sensitive',
      'sensitive',
      undefined,
    ]);
    expect(JSON.stringify(notes)).not.toContain('hush');
  },
);

const markdownOf = async (...resources: unknown[]) => toMarkdown(await review(planOf(...resources)), String);

test("Markdown keeps users' text as text", async () => {
  const resource = recorded('resized_and_edited');
  resource.address = 'aws_instance.web["a|`b`"]';
  resource.change.after.instance_type = '<img src=x> @team *x*';
  resource.change.after.user_data = '#!/bin/sh\n```\n</details>\n';
  const markdown = await markdownOf(resource);
  expect(markdown).toContain('| ``aws_instance.web["a\\|`b`"]`` |');
  expect(markdown).toContain('\\<img src=x\\> @&#8203;team \\*x\\*');
  expect(markdown).toMatch(/^````diff\n.*\+```\n\+<\/details>\n.*^````$/ms);
});

test('Markdown folds nothing when there are no details', async () => {
  const resource = recorded('in_place');
  resource.change.actions = ['forget'];
  expect(await markdownOf(resource)).toMatch(/\*\*forget\*\* .* \|$/);
});

test('Markdown fits one comment, puts the worst first, and counts what is left out', async () => {
  const restart = recorded('in_place');
  const restarts = Array.from({ length: 1000 }, (_, index) => ({
    ...restart,
    address: `aws_instance.web[${index}]`,
  }));
  const markdown = await markdownOf(...restarts, recorded('aws_instance.deleted'));
  expect(markdown.length).toBeLessThan(65_536);
  expect(markdown).toContain('1000 restarts, 1 destroy.');
  expect(markdown).toContain('|---|---|---|\n| `aws_instance.deleted`');
  expect(markdown).toMatch(/\d+ more did not fit.*<\/details>$/s);
});

test('says in words that only a secret changed, unless the content is sensitive', async () => {
  const instance = recorded('in_place');
  instance.change.before.user_data = '#!/bin/sh\nPASSWORD=hunter2\n';
  instance.change.after.user_data = '#!/bin/sh\nPASSWORD=hunter3\n';
  const facts = async () => entriesOf(await review(planOf(instance)))[0].facts.join('\n');
  expect(await facts()).toContain('Only a secret');

  instance.change.after_sensitive = { user_data: true };
  expect(await facts()).not.toContain('Only a secret');
  expect((await report(planOf(instance))).changes[0].reasons).toBeUndefined();
});
