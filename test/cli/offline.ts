import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const PAIRS = fileURLToPath(new URL('../fixtures/pairs', import.meta.url));

/** Runs a built command that needs no AWS, by default in the folder of sample pairs. */
export function runOffline(args: string[], input = '', env: Record<string, string> = {}, cwd = PAIRS) {
  return spawnSync(process.execPath, [MAIN, ...args], { cwd, input, env, encoding: 'utf8' });
}
