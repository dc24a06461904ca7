import { existsSync, globSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { micromamba } from '../../scripts/micromamba.mjs';

const TESTED_VERSIONS: Record<string, string> = { 5: '5.100', 6: '6.46' };

/** The AWS provider to test with: a major version, or an exact one such as 5.73. */
export const PROVIDER = process.env.TEST_AWS_PROVIDER ?? '6';

export const projectPath = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Installs packages from conda-forge into a folder of `.tools`, unless they are there. Returns the folder. */
function install(packages: string[]): string {
  const folder = projectPath(`.tools/${packages.join('+').replaceAll('=', '-')}`);
  if (existsSync(folder)) return folder;
  console.error(`Installing ${packages.join(' and ')} (first run only)`);
  // Renamed at the end, so that an interrupted install starts again.
  const partial = `${folder}.partial`;
  rmSync(partial, { recursive: true, force: true });
  if (!micromamba(partial, packages)) {
    throw new Error(`Could not install ${packages.join(' and ')}. Install micromamba, then try again.`);
  }
  renameSync(partial, folder);
  return folder;
}

/** The folder that holds `tofu`, `terraform` and `terragrunt`. */
export const programFolder = () =>
  join(install(['opentofu=1.11', 'terraform=1.15', 'terragrunt=1.0']), 'bin');

/** Terraform from before `issensitive()`. */
export const oldTerraform = () => join(install(['terraform=1.5']), 'bin/terraform');

/** The folder that holds a provider's executable. */
export function providerFolder(name: 'aws' | 'cloudinit', awsVersion = PROVIDER): string {
  const version = name === 'aws' ? (TESTED_VERSIONS[awsVersion] ?? awsVersion) : '2.4';
  const installed = install([`terraform-provider-${name}=${version}`]);
  return String(globSync(join(installed, `plugins/*/hashicorp/${name}/*/*`))[0]);
}

/** The suite's global setup. It runs before any test file, so no two of them install at once. */
export function setup(): void {
  programFolder();
  oldTerraform();
  providerFolder('cloudinit');
  for (const version of [PROVIDER, ...Object.keys(TESTED_VERSIONS)]) providerFolder('aws', version);
}
