import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { readOutcome } from '../../core/remedies/run/payload/protocol.ts';
import { deliver, execute, payloadOf, scratchGuest, serve } from '../core/remedies/payload/guest.ts';
import { tool } from './tools.ts';

const pwsh = tool('pwsh', 'powershell');
const RUN = 'userdata-drift/approval-1';

const note = (word) => `Add-Content "$env:GUEST/trace" ${word}`;
const windows = (content, request = {}) => payloadOf(content, { platform: 'windows', ...request });
const powershell = (script) => windows(`<powershell>\n${script}\n</powershell>`);

/** PowerShell is real. Linux has no icacls.exe or cmd.exe, so these record their arguments. */
function windowsGuest() {
  const guest = scratchGuest([]);
  guest.stub('icacls.exe', 'echo "$*" >"$GUEST/acl"');
  guest.stub('cmd.exe', 'echo "cmd $1 $2 $3 $(cat "$4")" >>"$GUEST/trace"; exit 5');
  const env = {
    ...guest.env,
    HOME: guest.root,
    ProgramFiles: guest.root,
    ComSpec: join(guest.bin, 'cmd.exe'),
    DOTNET_ROOT: process.env.DOTNET_ROOT ?? join(pwsh, '../../lib/dotnet'),
    POWERSHELL_TELEMETRY_OPTOUT: '1',
    POWERSHELL_UPDATECHECK: 'Off',
  };
  async function run(payload, command = {}) {
    const script = await deliver(guest, 'windows', payload, command);
    const result = await execute(pwsh, ['-NoProfile', '-NonInteractive', '-File', script], { env });
    return { ...result, outcome: readOutcome(result.stdout) };
  }
  return { ...guest, run };
}

test('runs PowerShell once, and keeps its output in a private folder', async () => {
  const guest = windowsGuest();
  const payload = await powershell(`Write-Output hunter2\n${note('日本語')}`);
  expect(await guest.run(payload)).toMatchObject({
    stdout: 'userdata-drift: succeeded\n',
    stderr: '',
    code: 0,
  });
  expect(guest.read(`${RUN}/step-1.out.log`)).toContain('hunter2');
  expect(guest.read('acl')).toContain('/inheritance:r /grant:r *S-1-5-18:(OI)(CI)F *S-1-5-32-544:(OI)(CI)F');
  expect(readdirSync(join(guest.root, RUN))).not.toContain('work');

  expect((await guest.run(payload)).outcome).toEqual({ kind: 'already-ran', earlier: { kind: 'succeeded' } });
  expect(guest.read('trace')).toBe('日本語\n');
});

test.each([
  // Linux keeps only the low byte of 3010.
  ['exit 3010', 3010 % 256],
  ['throw "hunter2"', 1],
])('reports %s as a failure, and itself exits with 1', async (script, exitCode) => {
  const { code, outcome, stderr } = await windowsGuest().run(await powershell(script));
  expect([code, outcome, stderr]).toEqual([1, { kind: 'failed', exitCode, step: 1 }, '']);
});

test('runs batch first, and PowerShell even after that fails', async () => {
  const guest = windowsGuest();
  const { outcome } = await guest.run(
    await windows(`<powershell>${note('ps')}</powershell><script>dir</script>`),
  );
  expect(outcome).toEqual({ kind: 'failed', exitCode: 5, step: 1 });
  expect(guest.read('trace')).toBe('cmd /d /c call dir\nps\n');
});

test('runs a thin bootstrap’s script', async () => {
  const guest = windowsGuest();
  await guest.run(await windows(note('thin'), { subject: 'script' }));
  expect(guest.read('trace')).toBe('thin\n');
});

test('starts nothing after a download that is refused, fails or has another hash', async () => {
  const guest = windowsGuest();
  const payload = await powershell(note('ran'));
  const servers = {
    's3-refused': await serve('AccessDenied', 403),
    'bad-hash': await serve(await powershell(note('swapped'))),
    's3-unreachable': await serve(payload),
  };
  servers['s3-unreachable'].close();
  for (const [why, { url }] of Object.entries(servers)) {
    expect((await guest.run(payload, { url, approvalId: why })).outcome).toMatchObject({
      kind: 'not-started',
      why,
    });
  }
  expect(guest.read('trace')).toBeUndefined();
});

test('starts nothing if the folder cannot be made private', async () => {
  const guest = windowsGuest();
  guest.stub('icacls.exe', 'exit 5');
  expect((await guest.run(await powershell(note('ran')))).outcome.why).toBe('cannot-write');
});

test('starts nothing while a run is in progress', async () => {
  const guest = windowsGuest();
  const slow = await powershell(`${note('first')}\nwhile (!(Test-Path "$env:GUEST/go")) { Start-Sleep 1 }`);
  const first = guest.run(slow);
  await vi.waitUntil(() => guest.read('trace'), 60_000);
  const other = await guest.run(slow, { approvalId: 'approval-2' });
  const repeat = await guest.run(slow);
  writeFileSync(join(guest.root, 'go'), '');
  await first;
  expect(other.outcome.why).toBe('busy');
  expect(repeat.outcome).toEqual({ kind: 'already-ran', earlier: { kind: 'unknown' } });
  expect(guest.read('trace')).toBe('first\n');
});
