import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { diff } from '../../../core/userdata/diff.ts';
import { lint } from '../../../core/userdata/lint.ts';
import { timing } from '../../../core/userdata/timing.ts';
import { read } from './samples.ts';

// Small inputs, newly written, with the faults of public bug reports. The right answers are model-labelled.
const FOLDER = new URL('../../fixtures/reports/', import.meta.url);
const report = (name) => read(readFileSync(new URL(name, FOLDER)));
const between = async (name) => diff(await report(name), await report(name.replace('.', '.live.')));
const named = (prefix) =>
  readdirSync(FOLDER).filter((name) => name.startsWith(prefix) && !name.includes('.live.'));

async function failures(name) {
  const problems = lint(await report(name)).filter(({ severity }) => severity !== 'note');
  return problems.map(({ severity, rule, line = 1 }) => `${severity} ${rule} ${line}`);
}

it.each([
  ['commands-after-reboot.sh', 'warning commands-after-reboot 3'],
  ['equivalent-nodeadm-broken-mime.mime', 'error bad-mime 6'],
  ['equivalent-nodeadm-nested-mime.mime', 'error bad-mime 11'],
  ['miss-bare-su.sh', 'warning bare-su 2'],
  ['miss-bashism-in-sh.yaml', 'warning bashism 4'],
  ['miss-boot-deadlock.sh', 'warning boot-deadlock 3'],
  ['miss-cfn-signal-skipped.sh', 'warning cfn-signal-skipped 3'],
  ['miss-double-dollar.sh', 'warning double-dollar 3'],
  ['miss-heredoc-expands-config.sh', 'warning unset-variable 3'],
  ['miss-home-unset.sh', 'warning home-unset 3'],
  ['miss-imdsv1.sh', 'warning imdsv1 2'],
  ['miss-linux-in-powershell.ps1', 'warning linux-on-windows 2'],
  ['miss-no-assume-yes.sh', 'warning no-assume-yes 3'],
  ['miss-nodeconfig-shape.mime', 'warning misspelt-key 9'],
  ['miss-nodeconfig-version.mime', 'error invalid-nodeconfig 7'],
  ['miss-owner-before-user.yaml', 'warning owner-before-user 7'],
  ['miss-powershell-open-quote.ps1', 'error powershell-syntax 3'],
  ['miss-powershell-variable-path.ps1', 'error powershell-syntax 4'],
  ['miss-runcmd-list-form.yaml', 'warning runcmd-list-form 3'],
  ['miss-sdk-placeholder.sh', 'warning unrendered-template 2'],
  ['miss-shell-syntax.sh', 'error shell-syntax 4'],
  ['miss-template-variable-shell.sh', 'warning unrendered-template 2'],
  ['miss-template-variable.ps1', 'warning unrendered-template 2'],
  ['miss-unclosed-heredoc.sh', 'warning unclosed-heredoc 2'],
  ['miss-unknown-key.yaml', 'warning misspelt-key 2'],
  ['miss-users-drops-default.yaml', 'warning users-drops-default 2'],
  ['miss-wrong-format-under-shebang.sh', 'warning wrong-format 3'],
  ['miss-wrong-type.yaml', 'warning wrong-type 2'],
  ['shebangless-part-wording.mime', 'warning missing-header 7'],
  ['summary-says-it-runs.sh', 'error bad-header 1'],
  ['windows-gzip-only-warning.gz', 'error gzip-unsupported 1'],
])('finds in %s: %s', async (name, problem) => expect(await failures(name)).toEqual([problem]));

it.each([...named('false-secret'), ...named('rerun')])('passes %s', async (name) => {
  expect(await failures(name)).toEqual([]);
});

it.each(readdirSync(new URL('clean', FOLDER)))('has nothing to say about %s', async (name) => {
  expect(lint(await report(`clean/${name}`))).toEqual([]);
});

it.each(['summary-says-it-runs.sh', 'windows-gzip-only-warning.gz'])(
  'knows that %s never runs',
  async (name) => {
    expect(timing(await report(name))).toBe('never');
  },
);

it.each(named('equivalent'))('tells %s from what nodeadm can read', async (name) => {
  expect((await between(name)).verdict).toBe('different');
});

it.each(named('mask'))('shows the change in %s', async (name) => {
  const result = await between(name);
  const [removed, added] = [/^-(?!--)(.*)/m, /^\+(?!\+\+)(.*)/m].map((sign) => sign.exec(result.diff)[1]);
  expect(added).not.toBe(removed);
  expect(result.secretsOnly).toBe(false);
});

it.each(named('leak'))('hides the secret in %s', async (name) => {
  const text = readFileSync(new URL(name, FOLDER), 'utf8').replace('maple3creek', 'swordfish');
  expect(diff(await read(text), await read('')).diff).not.toContain('swordfish');
});
