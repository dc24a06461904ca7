import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { runOffline } from './offline.ts';

it('exits 0 for a clean file', () => {
  const { status, stdout } = runOffline(['lint', 'script-identical/desired']);
  expect([status, stdout]).toEqual([0, 'No problems. It runs once, at first boot.\n']);
});

it('exits 1 with the line, the rule and the fix', () => {
  const { status, stdout } = runOffline(['lint', 'script-bom/live']);
  expect(stdout).toMatch(/^script-bom\/live:1: error: .* \[bom\]\n {2}Fix: Save/);
  expect(status).toBe(1);
});

it('reports a secret in JSON without printing it', () => {
  const { status, stdout } = runOffline(['lint', '-', '--json'], '#!/bin/sh\nTOKEN=hunter2\n');
  expect(JSON.parse(stdout).problems).toMatchObject([
    { rule: 'embedded-secret', severity: 'warning', line: 2 },
  ]);
  expect(stdout).not.toContain('hunter2');
  expect(status).toBe(1);
});

it('lifts the 16 KB limit for a fetched script', () => {
  const large = '#!/bin/sh\n'.padEnd(20_000, '#');
  expect(runOffline(['lint', '-'], large).stdout).toContain('[too-large]');
  expect(runOffline(['lint', '-', '--script'], large).status).toBe(0);
});

it("takes plain PowerShell as a thin bootstrap's script", () => {
  expect(runOffline(['lint', '-', '--script'], 'Start-Service W3SVC\n').stdout).toBe('No problems.\n');
});

const folder = mkdtempSync(join(tmpdir(), 'userdata-drift-lint-'));
afterAll(() => rmSync(folder, { recursive: true }));
const FILES = {
  'note.sh': '#!/bin/sh\necho a >> /etc/hosts\n',
  'warning.sh': '#!/bin/sh\napt-get install nginx\n',
  'a,b%.sh': '#!/bin/sh\nif true; then\n',
  'web.tftpl': `#!/bin/sh\n%{ if a ~}\necho \${var.name}\n%{ else ~}\nyum install \${name}\n%{ endif ~}\n`,
  'lenient.yaml': 'lint:\n  failOn: error\n',
  'ignoring.yaml': 'lint:\n  ignore: [no-assume-yes]\n',
  'main.tf': '# The web tier\nmodule "web" {\n  source = "./web"\n}\n',
  'web/main.tf': '\r\n\r\nresource "aws_instance" "app" {\r\n}\r\n',
};
for (const [name, text] of Object.entries(FILES)) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
}
const inFolder = (line, input = '', env = {}) => runOffline(line.split(' '), input, env, folder);

it.each([
  ['note.sh', 0],
  ['note.sh --fail-on note', 1],
  ['note.sh warning.sh', 1],
  ['warning.sh --fail-on Error', 0],
  ['warning.sh --ignore imdsv1,no-assume-yes', 0],
  ['warning.sh --ignore no-such-rule', 2],
  ['a,b%.sh --fail-on none', 0],
  ['warning.sh --config lenient.yaml', 0],
  ['warning.sh --config lenient.yaml --fail-on warning', 1],
  ['warning.sh --config ignoring.yaml --ignore imdsv1', 0],
])('lint %s exits %i', (line, status) => expect(inFolder(`lint ${line}`).status).toBe(status));

it('checks the other files when one cannot be read', () => {
  const { status, stdout } = inFolder('lint missing.sh warning.sh --json');
  expect(JSON.parse(stdout)).toMatchObject({
    problems: [{ file: 'warning.sh', rule: 'no-assume-yes' }],
    unreadable: [{ file: 'missing.sh' }],
  });
  expect(status).toBe(2);
});

it('does not say when content with an error runs', () => {
  expect(inFolder('lint a,b%.sh').stdout).toMatch(/1 error, 0 warnings\.\n$/);
});

it('does not say that nothing runs when an expression supplies the header', () => {
  expect(inFolder('lint --template -', `\${header}\nls\n`).stdout).toBe('No problems.\n');
  expect(inFolder('lint --template -', `#!/bin/sh\recho \${name}\r`).stdout).toContain('[bad-header]');
});

it('reads every branch of a Terraform template, at its own lines', () => {
  const { problems } = JSON.parse(inFolder('lint --template web.tftpl --json').stdout);
  expect(problems).toMatchObject([{ rule: 'no-assume-yes', line: 5 }]);
});

it('annotates a file from the root of the repository', () => {
  const { stdout } = inFolder('lint a,b%.sh --format github', '', { GITHUB_WORKSPACE: dirname(folder) });
  expect(stdout).toMatch(
    /^::error file=userdata-drift-lint-\w+\/a%2Cb%25\.sh,line=2,title=shell-syntax::.*%0AFix: /,
  );
});

it("annotates a plan's resource at its block", () => {
  const change = { actions: ['create'], after: { user_data: 'echo no header' } };
  const plan = JSON.stringify({
    resource_changes: [{ address: 'module.web["a.b"].aws_instance.app[0]', type: 'aws_instance', change }],
    configuration: { root_module: { module_calls: { web: { source: './web', module: {} } } } },
  });
  expect(inFolder('plan --format github', plan).stdout).toMatch(
    /^::error file=web\/main\.tf,line=3,title=.*missing-header::/,
  );
  expect(inFolder('plan --fail-on lint --ignore missing-header', plan).status).toBe(0);
});
