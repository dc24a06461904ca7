import { PutObjectCommand } from '@aws-sdk/client-s3';
import { s3 } from '../aws/s3.ts';
import { BUCKET_PREFIXES, type Deployment } from '../model/deployment.ts';
import { errorName, UserError } from '../model/errors.ts';
import { type Labels, toMetadata } from './metadata.ts';
import { listObjectVersions, readObject } from './object.ts';
import { isPublishedName } from './source.ts';
import type { Version } from './version.ts';

export interface Published {
  version: string;
  /** False when the current version already was this one. */
  changed: boolean;
}

function locate({ bucket }: Deployment, name: string): { bucket: string; key: string } {
  if (!isPublishedName(name)) {
    throw new UserError(
      `"${name}" cannot be a name. Use up to 200 letters, digits, dots, dashes, underscores and single slashes, starting with a letter or digit.`,
    );
  }
  return { bucket, key: BUCKET_PREFIXES.desired + name };
}

async function readCurrent(deployment: Deployment, name: string): Promise<Version | undefined> {
  try {
    return await readObject(deployment, locate(deployment, name));
  } catch (error) {
    if (errorName(error) === 'NoSuchKey') return undefined;
    throw error;
  }
}

/** Makes `bytes` the desired version. Publishing it again does nothing, so a pipeline can do so on every run. */
export async function publishVersion(
  deployment: Deployment,
  name: string,
  bytes: Uint8Array,
  labels: Labels,
): Promise<Published> {
  const current = await readCurrent(deployment, name);
  // The address belongs to the name, so it carries over, with its workspace.
  const address = labels.address ?? current?.facts.address;
  const workspace = address === current?.facts.address ? current?.facts.terraform?.workspace : undefined;
  const isCurrent =
    current &&
    Buffer.compare(current.bytes, bytes) === 0 &&
    address === current.facts.address &&
    (labels.release === undefined || labels.release === current.facts.release);
  if (isCurrent) return { version: current.facts.version, changed: false };

  const { bucket, key } = locate(deployment, name);
  const { VersionId = '' } = await s3(deployment).send(
    new PutObjectCommand({
      Bucket: bucket,
      Key: key,
      Body: bytes,
      Metadata: toMetadata({ ...labels, address, workspace }),
    }),
  );
  return { version: VersionId, changed: true };
}

/** The newest version whose content differs from the current one. */
export async function previousVersion(deployment: Deployment, name: string): Promise<Version> {
  const location = locate(deployment, name);
  const current = await readCurrent(deployment, name);
  for (const { id } of await listObjectVersions(deployment, location)) {
    const past = await readObject(deployment, location, id);
    if (!current || Buffer.compare(past.bytes, current.bytes) !== 0) return past;
  }
  throw new UserError(`"${name}" has no earlier version to roll back to. Check the name, or publish a file.`);
}
