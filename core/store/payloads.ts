import { DeleteObjectCommand, GetObjectCommand, PutObjectCommand } from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import { s3Client } from '../aws/s3.ts';
import { BUCKET_PREFIXES, type Deployment } from '../model/deployment.ts';
import type { Job } from '../model/job.ts';
import { SECOND } from '../model/time.ts';

const objectOf = ({ bucket }: Deployment, { approvalId, target }: Job) => ({
  Bucket: bucket,
  Key: `${BUCKET_PREFIXES.runs}${approvalId}/${target.instanceId}`,
});

/** Uploads the copy that one guest downloads, and returns a link to it that lasts for `lifetime`. */
export async function sharePayload(
  deployment: Deployment,
  job: Job,
  payload: Uint8Array,
  lifetime: number,
): Promise<string> {
  const client = s3Client(deployment);
  await client.send(new PutObjectCommand({ ...objectOf(deployment, job), Body: payload }));
  return getSignedUrl(client, new GetObjectCommand(objectOf(deployment, job)), {
    expiresIn: lifetime / SECOND,
  });
}

export async function deletePayload(deployment: Deployment, job: Job): Promise<void> {
  await s3Client(deployment).send(new DeleteObjectCommand(objectOf(deployment, job)));
}
