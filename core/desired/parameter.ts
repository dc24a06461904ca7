import { GetParameterCommand, type ParameterHistory, paginateGetParameterHistory } from '@aws-sdk/client-ssm';
import { once } from 'es-toolkit';
import { nameFromArn } from '../aws/identity.ts';
import { createPace } from '../aws/pace.ts';
import { ssm } from '../aws/ssm.ts';
import type { Scope } from '../model/scope.ts';
import { type ObjectSource, type ParameterSource, parseObjectUrl } from './source.ts';
import type { PastVersion, Version } from './version.ts';

/**
 * Parameter Store allows 40 reads a second in a Region, to all of an account's callers together. At this pace
 * the four invocations that check instances at once stay under that.
 */
export const paceParameterReads = createPace(8);

/** True if the path is one of those listed, or below one. With no list, every path is allowed. */
export function isListedPath(path: string, listed: string[] | undefined): boolean {
  return !listed || listed.some((parent) => `${path}/`.startsWith(parent.replace(/\/?$/, '/')));
}

/** Newest first. Parameter Store keeps a hundred. */
async function parameterVersions(scope: Scope, path: string): Promise<ParameterHistory[]> {
  const versions: ParameterHistory[] = [];
  const pages = paginateGetParameterHistory(
    { client: ssm(scope), pageSize: 50 },
    { Name: path, WithDecryption: true },
  );
  await paceParameterReads(scope);
  for await (const { Parameters = [], NextToken } of pages) {
    versions.push(...Parameters);
    if (NextToken) await paceParameterReads(scope);
  }
  return versions.sort((a, b) => (b.Version ?? 0) - (a.Version ?? 0));
}

/** A parameter holds the content itself or, since 16 KB does not fit in one, an `s3://` pointer to it. */
export async function readParameter(
  scope: Scope,
  { path, label }: ParameterSource,
  follow: (pointer: ObjectSource) => Promise<Version>,
): Promise<Version> {
  await paceParameterReads(scope);
  const { Parameter } = await ssm(scope).send(
    new GetParameterCommand({ Name: label ? `${path}:${label}` : path, WithDecryption: true }),
  );
  const { Value = '', Version: number = 0, LastModifiedDate } = Parameter ?? {};
  const at = LastModifiedDate?.getTime() ?? 0;

  const versions = once(() => parameterVersions(scope, path));
  const load = async (value: string): Promise<Uint8Array> => {
    const pointer = parseObjectUrl(value);
    return pointer ? (await follow(pointer)).bytes : Buffer.from(value);
  };
  // Nothing records when a label moved, so every earlier version counts as having had it.
  const earlier = async (): Promise<PastVersion[]> =>
    (await versions())
      .filter(({ Version = 0 }) => Version < number)
      .map((past) => ({ at: past.LastModifiedDate?.getTime() ?? 0, load: () => load(past.Value ?? '') }));
  const author = async (): Promise<string | undefined> => {
    const arn = (await versions()).find(({ Version }) => Version === number)?.LastModifiedUser;
    return arn && nameFromArn(arn);
  };

  const pointer = parseObjectUrl(Value);
  if (!pointer) {
    return {
      bytes: Buffer.from(Value),
      facts: { version: String(number), publishedAt: at },
      history: async () => [{ at, load: () => load(Value) }, ...(await earlier())],
      author,
    };
  }

  const object = await follow(pointer);
  const objectAt = object.facts.publishedAt ?? 0;
  return {
    bytes: object.bytes,
    facts: {
      ...object.facts,
      version: `${number}/${object.facts.version}`,
      publishedAt: Math.max(at, objectAt),
    },
    history: async () => [
      ...(await object.history()).map((past) => ({ ...past, at: Math.max(at, past.at) })),
      ...(await earlier()),
    ],
    author: at >= objectAt ? author : undefined,
    sensitive: object.sensitive,
    wasSensitive: object.wasSensitive,
  };
}
