import { loaderScript } from '../../core/desired/loader.ts';
import { sharingFor } from '../../core/desired/shares.ts';
import { type ObjectSource, type ParameterSource, parseSource } from '../../core/desired/source.ts';
import { describeAccount } from '../../core/model/accounts.ts';
import { BUCKET_PREFIXES } from '../../core/model/deployment.ts';
import { UserError } from '../../core/model/errors.ts';
import { firstFew } from '../../core/model/plural.ts';
import type { Service } from '../../core/store/service.ts';
import { type AwsOptions, openService, warn } from '../support/connect.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { printable } from '../support/terminal.ts';

interface ThinBootstrapOptions extends AwsOptions {
  /** The deployment's bucket. With it, a NAME needs no credentials. */
  bucket?: string;
}

const BUCKET_NAME = /^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/;

/** A loader uses its instance's own role, so a member that may follow a name cannot thereby download it. */
function warnOfMembers({ config, accounts, deployment }: Service, object: ObjectSource): void {
  const shares = config.organization?.shares ?? [];
  const isAmong = (some: typeof shares, account: string) =>
    !sharingFor(some, object.bucket, { account, region: deployment.region }).whyNotObject(object);
  const opened = shares.filter((share) => share.thinBootstrap);
  const denied = accounts.members.filter(({ id }) => isAmong(shares, id) && !isAmong(opened, id));
  if (denied.length === 0) return;
  warn(
    `This loader will be denied in ${firstFew(denied.map(describeAccount))}. Set thinBootstrap: true on the share in organization.shares, and deploy.`,
  );
}

async function locatePublished(name: string, options: ThinBootstrapOptions): Promise<ObjectSource> {
  const inBucket = (bucket: string): ObjectSource => ({
    kind: 's3',
    bucket,
    key: BUCKET_PREFIXES.desired + name,
  });
  if (options.bucket !== undefined) return inBucket(options.bucket);
  const service = await openService(options);
  const object = inBucket(service.deployment.bucket);
  warnOfMembers(service, object);
  return object;
}

async function locate(text: string, options: ThinBootstrapOptions): Promise<ObjectSource | ParameterSource> {
  const source = parseSource(text);
  if (source.kind === 'launch-template') {
    throw new UserError(
      'A loader cannot fetch a launch template. Use NAME, s3://bucket/key or ssm:/path[:label].',
    );
  }
  if (source.kind === 'published') return locatePublished(source.name, options);
  if (options.bucket !== undefined) throw new UserError('--bucket goes only with a NAME. Leave it out.');
  return source;
}

/** Prints user data that fetches and runs the script at the source that `text` names. */
export async function thinBootstrap(text: string, options: ThinBootstrapOptions): Promise<ExitCode> {
  if (printable(text.trim()) !== text.trim()) {
    throw new UserError(`The source holds an invisible character: ${printable(text)}`);
  }
  const source = await locate(text, options);
  if (source.kind === 's3' && !BUCKET_NAME.test(source.bucket)) {
    throw new UserError(
      `"${printable(source.bucket)}" is not a bucket name. Give the name alone, in lower case.`,
    );
  }
  process.stdout.write(loaderScript(source));
  return EXIT.ok;
}
