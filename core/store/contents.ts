import { GetObjectCommand, PutObjectCommand } from '@aws-sdk/client-s3';
import pRetry from 'p-retry';
import { s3 } from '../aws/s3.ts';
import { BUCKET_PREFIXES, type Deployment } from '../model/deployment.ts';
import { errorName } from '../model/errors.ts';
import { sha256 } from '../userdata/hash.ts';

const keyOf = (hash: string): string => BUCKET_PREFIXES.content + hash;

export async function saveContent(deployment: Deployment, bytes: Uint8Array): Promise<void> {
  const input = { Bucket: deployment.bucket, Key: keyOf(sha256(bytes)), Body: bytes, IfNoneMatch: '*' };
  try {
    // Conditional writes of one key at the same moment conflict, and the SDK does not retry that.
    await pRetry(() => s3(deployment).send(new PutObjectCommand(input)), {
      retries: 4,
      minTimeout: 50,
      randomize: true,
      shouldRetry: ({ error }) => errorName(error) === 'ConditionalRequestConflict',
    });
  } catch (error) {
    const alreadySaved = errorName(error) === 'PreconditionFailed';
    if (!alreadySaved) throw error;
  }
}

/** The bytes are checked against their hash, so a write to the bucket cannot change what was approved. */
export async function loadContent(deployment: Deployment, hash: string): Promise<Uint8Array> {
  const { bucket } = deployment;
  const { Body } = await s3(deployment).send(new GetObjectCommand({ Bucket: bucket, Key: keyOf(hash) }));
  const bytes = (await Body?.transformToByteArray()) ?? new Uint8Array();
  if (sha256(bytes) !== hash) throw new Error(`s3://${bucket}/${keyOf(hash)} does not match its hash`);
  return bytes;
}
