import { expect, test } from 'vitest';
import { planOutcome } from '../../../core/terraform/fail-on.ts';
import { toMarkdown } from '../../../core/terraform/markdown.ts';
import { headline } from '../../../core/terraform/report.ts';
import { fixture, planOf, recorded, report, review } from './plans.ts';

const reported = (name) => fixture(`../reports/plan-${name}`);
const lintOutcome = async (plan) => planOutcome(await review(plan), new Set(['lint']));
const everything = async (plan) => JSON.stringify(await report(plan));
const created = (type, after, after_unknown = {}) => ({
  address: `${type}.app`,
  type,
  change: { actions: ['create'], before: null, after, after_unknown },
});

test('EKS refuses a plain script for a managed node group', async () => {
  const plan = reported('node-group-not-mime');
  expect(await lintOutcome(plan)).toBe('found');
  expect(await everything(plan)).toContain('so the apply fails there');
  expect(await everything(plan)).not.toMatch(/replaces|does not wait|instance refresh/);
});

test.each([
  ['an image of its own', (template) => Object.assign(template, { image_id: 'ami-0a1b2c3d' })],
  ['a Windows type', (_, group) => Object.assign(group, { ami_type: 'WINDOWS_CORE_2022_x86_64' })],
])('a node group with %s takes it', async (_, edit) => {
  const plan = reported('node-group-not-mime');
  edit(...plan.resource_changes.map(({ change }) => change.after));
  expect(await lintOutcome(plan)).toBe('ok');
  expect(await everything(plan)).toContain('Terraform waits');
});

test('a new node group is tied to its new template by the code', async () => {
  const plan = reported('node-group-not-mime');
  const [template, group] = plan.resource_changes.map(({ change }) =>
    Object.assign(change, { actions: ['create'], before: null }),
  );
  template.after.id = undefined;
  group.after.launch_template = [{}];
  expect((await report(plan)).notes).toMatchObject([{ problems: [{ rule: 'node-group-format' }] }]);
});

test.each([
  ['the node group is new', (_, group) => Object.assign(group, { actions: ['create'], before: null })],
  [
    'the template loses its image',
    (template) => Object.assign(template.before, { image_id: 'ami-0a1b2c3d' }),
  ],
])('EKS refuses user data that does not change, if %s', async (_, edit) => {
  const plan = reported('node-group-not-mime');
  const [template, group] = plan.resource_changes.map(({ change }) => change);
  template.before.user_data = template.after.user_data;
  expect(await lintOutcome(plan)).toBe('ok');
  edit(template, group);
  expect((await report(plan)).notes).toMatchObject([
    { kind: 'node-group', problems: [{ rule: 'node-group-format' }] },
  ]);
  expect(await lintOutcome(plan)).toBe('found');
  expect(headline(await review(plan))).not.toContain('could not be linted');
});

test('a replaced node group loses all its nodes, and needs no instance refresh', async () => {
  const plan = reported('node-group-replaced');
  expect((await report(plan)).changes[1]).toMatchObject({
    effect: 'replace',
    consequences: expect.arrayContaining([expect.stringContaining('All its nodes')]),
  });
  expect(await everything(plan)).not.toContain('refresh');
});

test.each([
  ['a hash', reported('lint-unchecked-passes')],
  ['a hash that is also the base64 of the other side', reported('hash-read-as-content')],
  [
    'an unknown value of an instance',
    planOf(created('aws_instance', { region: 'eu-west-1' }, { user_data: true, user_data_base64: true })),
  ],
  ['an unknown value of a template', planOf(created('aws_launch_template', {}, { user_data: true }))],
])('cannot lint %s, and says so', async (_, plan) => {
  expect(await lintOutcome(plan)).toBe('undecided');
  expect(headline(await review(plan))).toContain('could not be linted');
});

test('a new instance with no user data has nothing to lint', async () => {
  expect(
    await lintOutcome(planOf(created('aws_instance', {}, { user_data: true, user_data_base64: true }))),
  ).toBe('ok');
});

test('says that a replacement for the same bytes gains nothing', async () => {
  expect(await everything(reported('same-content-not-said'))).toContain(
    'are the same bytes, so the replacement gains nothing',
  );
});

test('the headline gives no all-clear above a lint error', async () => {
  const plan = planOf(created('aws_instance', { user_data: 'echo no header' }));
  expect(headline(await review(plan))).toBe('Lint errors in the user data of 1 resource.');
});

test('in Markdown, hosts with the same diff share one', async () => {
  const markdown = toMarkdown(await review(planOf(recorded('in_place'), recorded('elastic'))), String);
  expect(markdown.match(/```diff/g)).toHaveLength(1);
  expect(markdown).toContain('The same diff as for');
});

test('a sensitive value inside an encoded file keeps the diff from being shown', async () => {
  const version = (host) =>
    `#cloud-config\nwrite_files: [{path: /a, encoding: b64, content: ${btoa(`host=${host}\n`)}}]\n`;
  const change = {
    actions: ['update'],
    before: { user_data: version('a') },
    after: { user_data: version('swordfish') },
  };
  const plan = planOf({ address: 'aws_instance.app', type: 'aws_instance', change });
  expect(await everything(plan)).toContain('+host=swordfish');
  const configuration = { root_module: { variables: { host: { sensitive: true } } } };
  expect(
    await everything({ ...plan, configuration, variables: { host: { value: 'swordfish' } } }),
  ).not.toContain('swordfish');
});
