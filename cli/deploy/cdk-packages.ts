import { createRequire } from 'node:module';
import { attempt } from 'es-toolkit';
import { UserError } from '../../core/model/errors.ts';
import manifest from '../../package.json' with { type: 'json' };

/** What `npm install --omit=optional --omit=peer` leaves out, at the versions that are tested. */
const CDK_PACKAGES = {
  ...manifest.optionalDependencies,
  'aws-cdk-lib': manifest.devDependencies['aws-cdk-lib'],
  constructs: manifest.devDependencies.constructs,
};

/** Throws, with the line that installs them, if CDK's packages are missing. Loads none, since that takes seconds. */
export function requireCdkPackages(command: string): void {
  const { resolve } = createRequire(import.meta.url);
  const missing = Object.entries(CDK_PACKAGES).filter(([name]) => attempt(() => resolve(name))[0]);
  if (missing.length === 0) return;
  const packages = missing.map(([name, version]) => `${name}@${version}`).join(' ');
  throw new UserError(
    `${command} needs the AWS CDK, which this install leaves out. ` +
      `Run this where userdata-drift is installed (with --global if it is), then try again:\n  npm install ${packages}`,
  );
}
