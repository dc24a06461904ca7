import { GetParameterCommand } from '@aws-sdk/client-ssm';
import { describeFailure } from '../aws/failures.ts';
import { ssm } from '../aws/ssm.ts';
import { UserError } from '../model/errors.ts';
import { IMAGE_ID } from '../model/image.ts';
import type { Scope } from '../model/scope.ts';
import { TAGS } from '../model/tags.ts';
import { isListedPath, paceParameterReads } from './parameter.ts';
import { watchKey } from './source.ts';
import type { Access } from './version.ts';

/** Where an image's id comes from: the id itself, or a parameter with an optional version or label. */
export type ImageSource = { imageId: string } | { parameter: string; path: string };

const PARAMETER =
  /^(?:resolve:)?ssm:((?:arn:[\w-]+:ssm:[\w-]+:\d*:parameter)?((?:\/[\w.-]+)+|[\w.-]+)(?::[\w.-]+)?)$/i;

const PUBLIC_PARAMETERS = '/aws/service';

/** Reads the image tag's value, or a launch template's `ImageId`. Undefined if it names no image. */
export function parseImageSource(value: string): ImageSource | undefined {
  const text = value.trim();
  if (IMAGE_ID.test(text.toLowerCase())) return { imageId: text.toLowerCase() };
  const [, parameter, path] = PARAMETER.exec(text) ?? [];
  return parameter && path ? { parameter, path } : undefined;
}

export const imageSourceName = (source: ImageSource): string =>
  'imageId' in source ? source.imageId : watchKey.parameter(source.parameter);

export const NO_IMAGE_SOURCE = `The tag ${TAGS.image} names no image. Use ami-… or ssm:/path.`;

/**
 * The image that a source names now. Whoever can tag an instance chooses the parameter, so it is never
 * decrypted, and no error quotes its value.
 */
export async function readImageId(
  scope: Scope,
  source: ImageSource,
  { parameterPaths }: Pick<Access, 'parameterPaths'>,
): Promise<string> {
  if ('imageId' in source) return source.imageId;
  if (!isListedPath(source.path, parameterPaths && [PUBLIC_PARAMETERS, ...parameterPaths]))
    throw new UserError(
      "The image parameter's path is not listed. Add it to sources.parameterPaths and deploy.",
    );
  await paceParameterReads(scope);
  const { Parameter } = await ssm(scope)
    .send(new GetParameterCommand({ Name: source.parameter }))
    .catch((cause: unknown) => {
      throw new UserError(`Reading the image parameter ${describeFailure(cause)}.`, { cause });
    });
  const imageId = Parameter?.Value?.trim() ?? '';
  if (IMAGE_ID.test(imageId)) return imageId;
  throw new UserError('The image parameter holds no AMI id. Use a String parameter that holds only the id.');
}
