import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { text } from 'node:stream/consumers';
import { UserError } from '../../model/errors.ts';
import { codeFiles } from './configuration.ts';

/** Terraform or OpenTofu. */
export interface Program {
  /** As the user would type it. */
  command: string;
  /** Such as "OpenTofu v1.11.5". */
  title: string;
  isOpenTofu: boolean;
  /** OpenTofu 1.8 and later evaluate variables to open a backend or an encrypted plan, so each command needs them. */
  alwaysTakesVariables: boolean;
}

export interface ProgramOutput {
  succeeded: boolean;
  stdout: string;
  stderr: string;
}

interface RunOptions {
  cwd: string;
  env?: NodeJS.ProcessEnv;
  interrupted?: AbortSignal;
}

export async function run(command: string, args: string[], options: RunOptions): Promise<ProgramOutput> {
  const { cwd, env, interrupted } = options;
  const child = spawn(command.includes(sep) ? resolve(command) : command, args, {
    cwd,
    env: { ...process.env, PWD: cwd, TF_INPUT: '0', CHECKPOINT_DISABLE: '1', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    // In a process group of its own, its providers can be ended with it.
    detached: true,
  });
  // It holds no lock and writes no state, so there is nothing for it to finish.
  const kill = () => child.pid && child.exitCode === null && process.kill(-child.pid, 'SIGKILL');
  interrupted?.addEventListener('abort', kill);
  try {
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    return { succeeded: child.exitCode === 0, stdout, stderr };
  } finally {
    interrupted?.removeEventListener('abort', kill);
  }
}

async function identify(command: string, cwd: string): Promise<Program | undefined> {
  const outcome = await run(command, ['version'], { cwd }).catch(() => undefined);
  const [title, name, major, minor] =
    /^(Terraform|OpenTofu) v(\d+)\.(\d+)\S*/m.exec(outcome?.stdout ?? '') ?? [];
  if (!title) return undefined;
  if (major === '0') throw new UserError(`${title} is too old to render user data. Use 1.0 or later.`);
  const isOpenTofu = name === 'OpenTofu';
  return {
    command,
    title,
    isOpenTofu,
    alwaysTakesVariables: isOpenTofu && (major !== '1' || Number(minor) >= 8),
  };
}

/** Each program installs providers under its own registry's name, and cannot use the other's. */
function belongsToOpenTofu(folder: string): boolean {
  const lockFile = join(folder, '.terraform.lock.hcl');
  if (existsSync(lockFile) && readFileSync(lockFile, 'utf8').includes('"registry.opentofu.org/')) return true;
  return codeFiles(folder, true).some((name) => /\.tofu(\.json)?$/.test(name));
}

/** The program that the user chose, or else the one on the PATH that suits the folder. */
export async function findProgram(folder: string, chosen: string | undefined): Promise<Program> {
  const usual = belongsToOpenTofu(folder) ? ['tofu', 'terraform'] : ['terraform', 'tofu'];
  for (const command of chosen === undefined ? usual : [chosen]) {
    const program = await identify(command, folder);
    if (program) return program;
  }
  throw new UserError(
    chosen === undefined
      ? 'Neither terraform nor tofu could be run from the PATH. Install one, or pass its path as --binary.'
      : `"${chosen} version" did not answer as Terraform or OpenTofu. Pass terraform, tofu or a path as --binary.`,
  );
}
