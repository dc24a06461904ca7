// Installs the programs that development needs into .tools. No imports from npm: setup.mjs runs before npm does.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
export const TOOLS = join(ROOT, '.tools');

/** @param {string} command @param {string[]} args */
export const succeeds = (command, args) =>
  spawnSync(command, args, { cwd: ROOT, stdio: ['ignore', 2, 2] }).status === 0;

/**
 * Installs a tool unless this version is there, trying each of `routes` in turn.
 * The version is recorded last, so an interrupted install starts again.
 * @param {{ what: string, folder: string, version: string, routes: (() => boolean)[], advice: string }} tool
 */
export function ensureInstalled({ what, folder, version, routes, advice }) {
  const versionFile = join(folder, '.installed');
  if (existsSync(versionFile) && readFileSync(versionFile, 'utf8') === version) return;
  console.error(`Installing ${what} (first run only)`);
  mkdirSync(TOOLS, { recursive: true });
  for (const install of routes) {
    rmSync(folder, { recursive: true, force: true });
    if (install()) return writeFileSync(versionFile, version);
  }
  throw new Error(`Could not install ${what}. ${advice}`);
}

/**
 * Makes a Python environment that holds these requirements, and says whether that worked.
 * @param {string} python @param {string} folder @param {string[]} requirements
 */
export function pipInstall(python, folder, requirements) {
  const install = ['install', '--quiet', '--disable-pip-version-check', ...requirements];
  return succeeds(python, ['-m', 'venv', folder]) && succeeds(join(folder, 'bin', 'pip'), install);
}

/**
 * Installs a package from PyPI on first use, and returns the folder of its programs.
 * It uses moto's Python, which is there even on a host that has none.
 * @param {string} name @param {string} version
 */
export function pythonTool(name, version) {
  const folder = join(TOOLS, name);
  ensureInstalled({
    what: `${name} ${version}`,
    folder,
    version,
    routes: [() => pipInstall(join(TOOLS, 'moto', 'bin', 'python'), folder, [`${name}==${version}`])],
    advice: 'Fix what pip reported above, then try again.',
  });
  return join(folder, 'bin');
}
