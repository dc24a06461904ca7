import { Readable } from 'node:stream';
import { GetObjectCommand, ListObjectVersionsCommand } from '@aws-sdk/client-s3';
import { once } from 'es-toolkit';
import { nameFromArn } from '../aws/identity.ts';
import { s3 } from '../aws/s3.ts';
import { UserError } from '../model/errors.ts';
import type { Scope } from '../model/scope.ts';
import { fromMetadata } from './metadata.ts';
import type { ObjectSource } from './source.ts';
import { MAX_DESIRED_BYTES, type PastVersion, type Version } from './version.ts';

type Location = Pick<ObjectSource, 'bucket' | 'key'>;

/** The newest thousand, newest first. */
export async function listObjectVersions(
  scope: Scope,
  { bucket, key }: Location,
): Promise<{ id: string; at: number }[]> {
  // The key sorts before all others that start with it, so one page is enough.
  const { Versions = [] } = await s3(scope).send(
    new ListObjectVersionsCommand({ Bucket: bucket, Prefix: key }),
  );
  return Versions.filter(({ Key }) => Key === key).map(({ VersionId = 'null', LastModified }) => ({
    id: VersionId,
    at: LastModified?.getTime() ?? 0,
  }));
}

async function objectHistory(scope: Scope, location: Location): Promise<PastVersion[]> {
  const versions = await listObjectVersions(scope, location);
  return versions.map(({ id, at }) => ({
    at,
    load: once(async () => (await readObject(scope, location, id)).bytes),
  }));
}

export async function readObject(scope: Scope, location: Location, versionId?: string): Promise<Version> {
  const {
    Body,
    ContentLength = 0,
    VersionId,
    ETag = '',
    LastModified,
    Metadata,
  } = await s3(scope).send(
    new GetObjectCommand({ Bucket: location.bucket, Key: location.key, VersionId: versionId }),
  );
  if (ContentLength > MAX_DESIRED_BYTES) {
    if (Body instanceof Readable) Body.destroy();
    throw new UserError(
      'The desired version is over the limit of 1 MiB. Check that the tag names the right object.',
    );
  }
  const labels = fromMetadata(Metadata);
  return {
    bytes: (await Body?.transformToByteArray()) ?? new Uint8Array(),
    facts: {
      ...labels,
      // A bucket without versioning has only the ETag to tell versions apart.
      version: VersionId && VersionId !== 'null' ? VersionId : ETag.replaceAll('"', ''),
      publishedAt: LastModified?.getTime(),
      publishedBy: labels.publishedBy && nameFromArn(labels.publishedBy),
    },
    history: once(() => objectHistory(scope, location)),
  };
}
