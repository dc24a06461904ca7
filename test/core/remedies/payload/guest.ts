import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { planRun } from '../../../../core/remedies/run/payload/plan.ts';
import { commandParameters, readOutcome } from '../../../../core/remedies/run/payload/protocol.ts';
import { decode } from '../../../../core/userdata/decode.ts';
import { sha256 } from '../../../../core/userdata/hash.ts';
import { documentContent } from '../../../../infra/document/content.ts';

export async function plan(desired, { ran, ...request } = {}) {
  return planRun({
    desired: await decode(Buffer.from(desired)),
    ran: ran === undefined ? undefined : await decode(Buffer.from(ran)),
    platform: 'linux',
    subject: 'userData',
    ...request,
  });
}

export async function payloadOf(desired, request = {}) {
  const planned = await plan(desired, request);
  if ('refusal' in planned) throw new Error(planned.refusal);
  return planned.payload;
}

/** Each part is [content type, body, ...extra headers]. */
export function multipart(...parts) {
  const written = parts.map(([type, body, ...headers]) =>
    ['--B', `Content-Type: ${type}`, ...headers, '', body].join('\n'),
  );
  return `Content-Type: multipart/mixed; boundary="B"\nMIME-Version: 1.0\n\n${written.join('\n')}\n--B--\n`;
}

export const named = (filename) => `Content-Disposition: attachment; filename="${filename}"`;

/** A step's script, with the parameters pasted in as the SSM agent does it. */
export function documentScript(platform, parameters) {
  const step = documentContent().mainSteps.find(({ name }) => name === platform);
  return `${step.inputs.runCommand.join('\n').replace(/\{\{ (\w+) \}\}/g, (_, name) => parameters[name])}\n`;
}

export async function execute(program, args, options = {}) {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  return { stdout, stderr, code };
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'guest '));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const locate = (program) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);

const BASIC_PROGRAMS =
  'sh bash cat chmod base64 dirname env flock grep head mkdir mktemp mv rm sed sha256sum sleep sync tail timeout touch';

/** A scratch folder whose PATH holds only what is asked for, so a real cloud-init or AWS CLI is never reached. */
export function scratchGuest(programs = ['curl']) {
  const root = scratchFolder();
  const bin = join(root, 'bin');
  mkdirSync(bin);
  for (const program of [...BASIC_PROGRAMS.split(' '), ...programs]) {
    if (!locate(program)) throw new Error(`These tests need ${program}. Install it.`);
    symlinkSync(locate(program), join(bin, program));
  }
  const read = (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : undefined);
  const stub = (name, script) => {
    rmSync(join(bin, name), { force: true });
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  };
  return { root, bin, read, stub, env: { PATH: bin, GUEST: root } };
}

/** Stands in for S3, and returns a URL of the shape and length that a role's session gives. */
export async function serve(payload, status = 200) {
  const server = createServer((_, response) => response.writeHead(status).end(payload));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const query = `X-Amz-Credential=AKID%2F20260101&X-Amz-Security-Token=${'aB%2B'.repeat(500)}&x-id=GetObject`;
  return { url: `http://127.0.0.1:${server.address().port}/runs/1?${query}`, close: () => server.close() };
}

/** Writes the document's script for one command into the guest, and returns its path. */
export async function deliver(guest, platform, payload, command = {}) {
  const parameters = commandParameters({
    url: command.url ?? (await serve(payload)).url,
    sha256: sha256(payload),
    approvalId: 'approval-1',
    timeoutSeconds: 60,
    ...command,
  });
  const file = join(mkdtempSync(join(guest.root, 'command-')), platform === 'linux' ? 'run.sh' : 'run.ps1');
  writeFileSync(file, documentScript(platform, parameters));
  return file;
}

export async function runOnLinux(guest, payload, command = {}) {
  const script = await deliver(guest, 'linux', payload, command);
  const result = await execute(command.shell ?? 'sh', [script], { cwd: guest.root, env: guest.env });
  return { ...result, outcome: readOutcome(result.stdout) };
}
