// The release called more content equivalent than today's code does, and published what is a lint error today.
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { MINUTE } from '../../sandbox/index.ts';
import { remedyHelpers } from '../support/remedies.ts';
import { useSandbox } from '../support/sandbox.ts';
import { buildRelease } from './release.ts';

const dist = buildRelease();
const sb = useSandbox();
const t = remedyHelpers(sb);
const report = (name) => readFileSync(`test/fixtures/reports/${name}`, 'utf8');
const publish = (name, input, options = {}) => sb.cli(['publish', name, '-'], { input, ...options });
const launch = (source, userData) => sb.ec2.launch({ userData, tags: { 'userdata-drift:desired': source } });

it("judges the release's nodeadm verdict again, at the first sweep", async () => {
  await publish('nodes', report('equivalent-nodeadm-nested-mime.mime'), { dist });
  for (const name of ['check', 'sweep']) await sb.lambda(name).useBuild(dist);
  const id = await launch('nodes', report('equivalent-nodeadm-nested-mime.live.mime'));
  await sb.advance(3 * MINUTE);
  await sb.sweep();
  expect(await t.status(id)).toBe('in-sync');

  for (const name of ['check', 'sweep']) await sb.lambda(name).useBuild();
  await sb.sweep();
  expect(await t.status(id)).toBe('outdated');
});

it('has doctor name a published version that a new error blocks', async () => {
  const broken = report('miss-shell-syntax.sh');
  expect((await publish('web', broken, { dist })).code).toBe(0);
  await launch('web', '#!/bin/sh\nls\n');
  await sb.sweep();
  const { checks } = (await sb.cli(['doctor', '--json'])).json();
  expect(checks).toContainEqual(
    expect.objectContaining({
      check: 'lint',
      status: 'warning',
      message: expect.stringMatching(/^web .* blocks remedies for 1 instance \(shell-syntax, line 4\)/),
    }),
  );
});

it.each([
  ['miss-shell-syntax.sh', 'error', 1],
  ['miss-imdsv1.sh', 'warning', 0],
  ['rerun-append-noise.sh', 'note', 0],
])("today's publish of %s prints its %s, and exits %i", async (name, severity, code) => {
  expect(await publish('api', report(name))).toMatchObject({
    code,
    stderr: expect.stringContaining(` ${severity}: `),
  });
});
