import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { COMPILE_CACHE, projectPath } from '../support/paths.ts';
import type { Origin, World } from '../world.ts';

export interface CliOptions extends Origin {
  input?: string | Uint8Array;
  cwd?: string;
  /** Another build's `dist` folder. */
  dist?: string;
  env?: Record<string, string | undefined>;
}

/** Runs the built CLI against the sandbox, on its clock. */
export async function runCli(world: World, args: string[], options: CliOptions = {}) {
  const preload = new URL('../clock/preload.ts', import.meta.url).href;
  const main = join(options.dist ?? projectPath('dist'), 'cli/main.js');
  const child = spawn(process.execPath, ['--import', preload, main, ...args], {
    cwd: options.cwd ?? world.folder,
    env: {
      PATH: process.env.PATH,
      TZ: 'UTC',
      ...COMPILE_CACHE,
      ...world.environment('cli', options),
      ...options.env,
    },
  });
  child.stdin.end(options.input);
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return {
    code: child.exitCode,
    stdout,
    stderr,
    json() {
      if (!stdout) throw new Error(`The command printed nothing, and on stderr: ${stderr}`);
      return JSON.parse(stdout);
    },
  };
}
