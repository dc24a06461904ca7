import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { projectPath } from '../../sandbox/support/paths.ts';
import { RELEASE } from './recording.ts';

/** Builds the release from the git history, once, with today's packages. Returns its `dist` folder. */
export function buildRelease(): string {
  const dist = projectPath('.tools', `release-${RELEASE}`, 'dist');
  if (existsSync(dist)) return dist;
  const source = mkdtempSync(projectPath('.tools', 'release-source-'));
  try {
    const input = execFileSync('git', ['archive', RELEASE], { cwd: projectPath(), maxBuffer: 2 ** 28 });
    execFileSync('tar', ['-x', '-C', source], { input });
    symlinkSync(projectPath('node_modules'), join(source, 'node_modules'));
    execFileSync(process.execPath, ['scripts/build.mjs'], { cwd: source, stdio: 'inherit' });
    mkdirSync(join(dist, '..'), { recursive: true });
    // The CLI reads its version from beside `dist`.
    for (const name of ['package.json', 'dist']) renameSync(join(source, name), join(dist, '..', name));
    return dist;
  } finally {
    rmSync(source, { recursive: true, force: true });
  }
}
