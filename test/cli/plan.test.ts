import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { planOf, recorded } from '../core/terraform/plans.ts';

const CHANGED = 'test/fixtures/plans/user-data-changed.json';

function plan(args: string[], input?: string | Buffer) {
  const env = { ...process.env, NO_COLOR: '1' };
  return spawnSync(process.execPath, ['dist/cli/main.js', 'plan', ...args], { input, env, encoding: 'utf8' });
}

test('--json gives each change with its effect and causes, and exits 1', () => {
  const { status, stdout } = plan([CHANGED, '--json']);
  expect(status).toBe(1);
  expect(JSON.parse(stdout).changes).toMatchObject([
    { address: 'aws_instance.in_place', effect: 'restart', causes: ['user_data'] },
    { address: 'aws_instance.replace_on_change', effect: 'replace' },
    { address: 'aws_instance.triggered', effect: 'replace', causes: ['replace_by_triggers'] },
    { address: 'aws_launch_template.web', effect: 'new-template-version', causes: ['user_data'] },
    { address: 'module.app["blue"].aws_instance.gz[0]', effect: 'restart', causes: ['user_data_base64'] },
  ]);
});

test('the text report prints a shared diff once, masked', () => {
  const { stdout } = plan([CHANGED]);
  expect(stdout.match(/\+echo "release 2" > \/etc\/release/g)).toHaveLength(1);
  expect(stdout).toContain('User data: as for aws_instance.in_place');
  expect(stdout).not.toContain('not-a-real-secret');
  expect(stdout).toMatch(/2 restarts, 2 replacements, 1 new template version\.\n$/);
});

test('--markdown gives the fix for a stopped instance as a block to paste', () => {
  const { stdout } = plan(['test/fixtures/plans/stopped-public-ip.json', '--markdown']);
  expect(stdout).toContain('| `aws_instance.public` | **replace** |');
  expect(stdout).toMatch(
    /```hcl\n.*\nlifecycle \{\n {2}ignore_changes = \[associate_public_ip_address\]\n\}\n```/,
  );
});

test('a plan that disturbs nothing exits 0', () => {
  expect(plan(['test/fixtures/plans/clean.json'])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^No .*\nA plan cannot see under ignore_changes/),
  });
});

test.each([
  ['destroy', 0],
  ['none', 0],
  ['lint', 0],
  ['Destroy, replace', 1],
  ['reboot', 2],
])('--fail-on %j exits %i', (list, status) => {
  expect(plan([CHANGED, '--fail-on', list]).status).toBe(status);
});

test('a lint error in a new instance fails only on request', () => {
  const input = JSON.stringify(planOf(recorded('aws_instance.keyed["new"]')));
  expect(plan([], input).status).toBe(0);
  expect(plan(['--fail-on', 'lint'], input).status).toBe(1);
});

test.each(['utf8', 'utf16le'] as const)(
  'standard input as Windows saves it, in %s, reads the same',
  (encoding) => {
    const saved = Buffer.from(`\ufeff${readFileSync(CHANGED, 'utf8').replaceAll('\n', '\r\n')}`, encoding);
    expect(plan(['-', '--json'], saved).stdout).toBe(plan([CHANGED, '--json']).stdout);
  },
);

test('a plan in a Windows code page is refused, and a binary plan is still named', () => {
  const saved = Buffer.from(readFileSync(CHANGED, 'utf8').replaceAll('echo', 'écho'), 'latin1');
  expect(plan([], saved)).toMatchObject({ status: 2, stderr: expect.stringContaining('not UTF-8') });
  expect(plan([], Buffer.from('PK\x03\x04\xe9', 'latin1')).stderr).toContain('binary plan');
});

test('broken JSON exits 2 without quoting it', () => {
  const { status, stdout, stderr } = plan(['--json'], '{"password": hush-hush}');
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toContain('terraform show -json');
  expect(stderr).not.toContain('hush');
});

test.each([[[]], [['--markdown']], [['--json']]])(
  'escape codes in a plan do not reach the terminal with %j',
  (args) => {
    const resource = recorded('resized_and_edited');
    resource.address += '\x1b[2J';
    resource.change.after.instance_type += '\x1b[2J';
    resource.change.after.user_data += 'echo \x1b[2J\n';
    const { stdout } = plan(args, JSON.stringify(planOf(resource)));
    expect(stdout).toContain('[2J');
    expect(stdout).not.toContain('\x1b');
  },
);
