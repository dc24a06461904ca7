import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';

const OPTIONS = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];

/**
 * Installs packages from conda-forge into a folder, and says whether that worked.
 * What an interrupted install left there is removed first, since micromamba refuses such a folder.
 * @param {string} folder
 * @param {string[]} packages
 */
export function micromamba(folder, packages) {
  rmSync(folder, { recursive: true, force: true });
  const args = ['create', ...OPTIONS, '--prefix', folder, ...packages];
  return spawnSync('micromamba', args, { stdio: ['ignore', 2, 2] }).status === 0;
}
