import { readCaller } from '../../core/aws/caller.ts';
import { shortHash } from '../../core/checks/words.ts';
import { previousVersion, publishVersion } from '../../core/desired/publish.ts';
import { UserError } from '../../core/model/errors.ts';
import { TAGS } from '../../core/model/tags.ts';
import type { TerraformOptions } from '../../core/terraform/render/project.ts';
import { decode } from '../../core/userdata/decode.ts';
import { sha256 } from '../../core/userdata/hash.ts';
import { lint } from '../../core/userdata/lint.ts';
import { type AwsOptions, openService } from '../support/connect.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { readInput } from '../support/files.ts';
import { printJson } from '../support/terminal.ts';
import { formatProblem } from './lint.ts';

interface PublishOptions extends AwsOptions, Partial<TerraformOptions> {
  release?: string;
  address?: string;
  rollback?: boolean;
  script?: boolean;
  force?: boolean;
  json?: boolean;
}

/** Even fully percent-encoded, both labels then fit in S3's 2 KB of metadata. */
const MAX_LABEL_BYTES = 250;

function checkFileOrRollback(file: string | undefined, { rollback }: PublishOptions): void {
  if (rollback && file !== undefined) throw new UserError('Pass a file or --rollback, not both.');
  if (!rollback && file === undefined)
    throw new UserError('Name the file to publish (- for standard input), or pass --rollback.');
}

function checkLabels({ release = '', address = '' }: PublishOptions): void {
  if ([release, address].some((label) => Buffer.byteLength(label) > MAX_LABEL_BYTES)) {
    throw new UserError(`--release and --address take ${MAX_LABEL_BYTES} bytes at most. Shorten it.`);
  }
}

export async function publish(
  name: string | undefined,
  file: string | undefined,
  options: PublishOptions,
): Promise<ExitCode> {
  const { terraform, address, rollback, script } = options;
  checkLabels(options);
  if (terraform === undefined) {
    if (name === undefined) throw new UserError('Pass a name and a file, or --terraform DIR.');
    return publishName(name, file, options);
  }
  if (name !== undefined || address !== undefined || rollback || script) {
    throw new UserError(
      '--terraform publishes what the code gives, so it takes no name, file, --address, --script or --rollback. To roll back, publish the earlier code.',
    );
  }
  const { publishFromCode } = await import('../terraform/publish.ts');
  return publishFromCode({ ...options, terraform });
}

async function publishName(
  name: string,
  file: string | undefined,
  options: PublishOptions,
): Promise<ExitCode> {
  checkFileOrRollback(file, options);
  const given = file === undefined ? undefined : await readInput(file);
  // A version that is rolled back to was judged when it was first published.
  const problems = given ? lint(await decode(given), { script: options.script }) : [];
  for (const problem of problems) console.error(formatProblem(file ?? name, problem));
  if (!options.force && problems.some(({ severity }) => severity === 'error')) {
    console.error('Not published. Fix the errors, or pass --force.');
    if (options.json) printJson({ name, published: false, problems });
    return EXIT.found;
  }

  const { deployment } = await openService(options);
  const bytes = given ?? (await previousVersion(deployment, name)).bytes;
  const { arn: publishedBy } = await readCaller(deployment);
  const labels = {
    release: options.release || undefined,
    address: options.address || undefined,
    publishedBy,
  };
  const { version, changed } = await publishVersion(deployment, name, bytes, labels);

  const hash = sha256(bytes);
  if (options.json) printJson({ name, published: changed, version, hash, problems });
  else if (!changed) console.log(`${name} is ${shortHash(hash)} already. Nothing was published.`);
  else {
    const tag = options.script ? TAGS.script : TAGS.desired;
    console.log(
      `${options.rollback ? 'Rolled back' : 'Published'} ${name}: now ${shortHash(hash)}, for instances tagged ${tag}=${name}.`,
    );
  }
  return EXIT.ok;
}
