import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lint } from '../../core/userdata/lint.ts';
import { read } from '../core/userdata/samples.ts';
import { tool } from './tools.ts';

const reports = async (content, ...rules) =>
  lint(await read(content), { sizeLimit: false }).filter(({ rule }) => rules.includes(rule));

/** The script, and each way to damage it by leaving out one line, quote or bracket. */
function damaged(script) {
  const pieces = [...script.matchAll(/["'(){}]/g), ...script.matchAll(/(?<=\n).+\n/g)];
  return [
    script,
    ...pieces.map(({ 0: piece, index }) => script.slice(0, index) + script.slice(index + piece.length)),
  ];
}

const shellRefuses = (shell, input) => {
  const { status, stderr } = spawnSync(shell, ['-n'], { input, encoding: 'utf8' });
  return status !== 0 || /syntax error|expected/.test(stderr);
};

const FIXTURES = 'test/fixtures/reports/clean';
const SCRIPTS = [
  readFileSync('infra/document/linux.sh', 'utf8').replace(/^(?:#!.*\n)?/, '#!/bin/bash\n'),
  ...readdirSync(FIXTURES)
    .filter((name) => name.endsWith('.sh'))
    .map((name) => readFileSync(join(FIXTURES, name), 'utf8')),
].flatMap(damaged);

test('a shell-syntax error is one that bash -n gives too, and nearly all of those are found', async () => {
  const results = [];
  for (const script of SCRIPTS) {
    const ours = (await reports(script, 'shell-syntax')).some(({ severity }) => severity === 'error');
    results.push({ script, ours, bash: shellRefuses('bash', script) });
  }
  expect(results.filter(({ ours, bash }) => ours && !bash)).toEqual([]);
  const refused = results.filter(({ bash }) => bash);
  expect(refused.length).toBeGreaterThan(50);
  expect(refused.filter(({ ours }) => ours).length / refused.length).toBeGreaterThan(0.95);
});

test.each([
  'a=(1 2)',
  'function f { true; }',
  'cat <<< a',
  'cat <(true)',
  'for ((;;)); do true; done',
  'true |& cat',
  'select a in b; do true; done',
  'f() { true; }',
  'case a in (a) true;; esac',
  'echo $((1 + 2)) "$(true)" `true`',
])('under sh, %j is reported only if dash -n refuses it', async (line) => {
  const script = `#!/bin/sh\n${line}\n`;
  expect((await reports(script, 'bashism', 'shell-syntax')).length > 0).toBe(shellRefuses('dash', script));
});

const POWERSHELL = [
  ...damaged(readFileSync('infra/document/windows.ps1', 'utf8')),
  '$dir\\setup.exe /S',
  '& $dir\\setup.exe /S',
  '$path = $env:TEMP\\a',
  'Copy-Item a,\n$dir\\b c',
  '"C:\\Program Files\\a.exe" /S',
  '$exe --quiet',
  '$exe $arguments',
  '$exe "a"',
  'Invoke-Command { ls } $dir\\a; New-Thing @{ a = 1 } "name" -Force',
  '$exe -install',
  '"$dir\\a.exe" -s',
  '$dir/setup.exe',
  '$item.FullName\\a.exe',
  '$(Get-Location)\\a.exe',
  '$a -eq 1; $a -notlike "b"; $a -creplace "b"; $a -join ","; "{0}" -f 1; $a -isnot [int]; $a -bxor 1; $a -in $b',
  '$a = $b/2; $c = $b/$a',
  '$a = switch ($b) {\n$dir\\b { 1 }\n}',
  'switch ($a) { 1 { $dir\\a.exe } }',
  '$size /2',
  'foreach ($a in $b) { $a }',
  'switch ($a) { $dir\\b { 1 } }',
  'echo "$name: done"',
  'echo "$($name): $env:PATH"',
  "echo it#s a#'b'",
  "$a = 1#it's",
  '$a = @"\n"$(1)\n"@',
  '$a = @"\nb\n  "@',
  'echo \u2018a\' \u201cb"',
  'cmd --% echo "a',
  "<# it's #> echo a",
];

const PARSE = `[Console]::In.ReadToEnd() | ConvertFrom-Json | ForEach-Object {
  $errors = $null; [void][Management.Automation.Language.Parser]::ParseInput($_, [ref]$null, [ref]$errors); $errors.Count }`;

test("a powershell-syntax error is one that PowerShell's parser gives too, and most of those are found", async () => {
  const pwsh = tool('pwsh', 'powershell');
  const DOTNET_ROOT = process.env.DOTNET_ROOT ?? join(pwsh, '../../lib/dotnet');
  const { stdout } = spawnSync(pwsh, ['-NoProfile', '-NonInteractive', '-Command', PARSE], {
    input: JSON.stringify(POWERSHELL),
    env: { ...process.env, DOTNET_ROOT, POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' },
    encoding: 'utf8',
  });
  const counts = stdout.trim().split('\n').map(Number);
  expect(counts).toHaveLength(POWERSHELL.length);
  const results = [];
  for (const [index, script] of POWERSHELL.entries()) {
    const found = await reports(`<powershell>\n${script}\n</powershell>`, 'powershell-syntax');
    results.push({ script, ours: found.length > 0, theirs: counts[index] > 0 });
  }
  expect(results.filter(({ ours, theirs }) => ours && !theirs)).toEqual([]);
  const refused = results.filter(({ theirs }) => theirs);
  expect(refused.filter(({ ours }) => ours).length / refused.length).toBeGreaterThan(0.8);
});
