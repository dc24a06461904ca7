import { spawnSync } from 'node:child_process';
import { existsSync, renameSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { micromamba } from '../../scripts/micromamba.mjs';
import { locate } from '../core/remedies/payload/guest.ts';

const TOOLS = resolve('.tools');

/** A program from PATH, or else from conda-forge. */
export function tool(program, condaPackage) {
  const folder = join(TOOLS, condaPackage);
  const path = locate(program) ?? join(folder, 'bin', program);
  if (!existsSync(path) && !micromamba(folder, [condaPackage])) {
    throw new Error(`Put ${program} on PATH, or install micromamba so that it can be fetched.`);
  }
  return path;
}

/** A minimal Debian with cloud-init, as an archive. Installing it starts no service. */
export function debianArchive(suite = 'bookworm') {
  const archive = join(TOOLS, `debian-${suite}.tar`);
  if (!existsSync(archive)) {
    const partial = join(TOOLS, `debian-${suite}-partial.tar`);
    const packages = 'cloud-init,curl,openssh-client,tzdata';
    const args = ['--quiet', '--variant=apt', `--include=${packages}`, suite, partial];
    if (spawnSync('mmdebstrap', args, { stdio: ['ignore', 2, 2] }).status !== 0) {
      throw new Error(
        'Could not build a Debian root. Run "apt-get install mmdebstrap uidmap" and try again.',
      );
    }
    renameSync(partial, archive);
  }
  return archive;
}
