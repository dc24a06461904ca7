import { Readable } from 'node:stream';
import { GetObjectCommand, HeadObjectCommand, ListObjectVersionsCommand } from '@aws-sdk/client-s3';
import { memoize, once, takeWhile } from 'es-toolkit';
import pMap from 'p-map';
import { nameFromArn } from '../aws/identity.ts';
import { s3 } from '../aws/s3.ts';
import { BUCKET_PREFIXES } from '../model/deployment.ts';
import { UserError } from '../model/errors.ts';
import type { Scope } from '../model/scope.ts';
import { fromMetadata, isLabelledSensitive } from './metadata.ts';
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

const LABELS_KEPT = 5000;

/** By version id, for as long as the function stays warm. A version's labels never change. */
const sensitiveVersions = new Map<string, boolean>();

async function hasSensitiveVersion(scope: Scope, location: Location, current?: string, after?: string) {
  const unseen = takeWhile(await listObjectVersions(scope, location), ({ id }) => id !== after);
  const isSensitive = async ({ id }: { id: string }): Promise<boolean> => {
    const head = new HeadObjectCommand({ Bucket: location.bucket, Key: location.key, VersionId: id });
    const sensitive = sensitiveVersions.get(id) ?? isLabelledSensitive((await s3(scope).send(head)).Metadata);
    if (sensitiveVersions.size >= LABELS_KEPT) sensitiveVersions.clear();
    sensitiveVersions.set(id, sensitive);
    return sensitive;
  };
  const others = unseen.filter(({ id }) => id !== current);
  return (await pMap(others, isSensitive, { concurrency: 8 })).includes(true);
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
    sensitive: isLabelledSensitive(Metadata),
    // The module writes nowhere else.
    wasSensitive:
      VersionId && location.key.startsWith(BUCKET_PREFIXES.desired)
        ? memoize((after?: string) => hasSensitiveVersion(scope, location, VersionId, after))
        : undefined,
  };
}
