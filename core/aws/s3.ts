import {
  type $Command,
  S3Client,
  type S3ClientResolvedConfig,
  type ServiceInputTypes,
  type ServiceOutputTypes,
} from '@aws-sdk/client-s3';
import * as z from 'zod';
import type { Scope } from '../model/scope.ts';
import { perScope } from './clients.ts';

type BucketInput = ServiceInputTypes & { Bucket?: string | undefined };

interface Buckets {
  send<Input extends BucketInput, Output extends ServiceOutputTypes>(
    command: $Command<Input, Output, S3ClientResolvedConfig, ServiceInputTypes, ServiceOutputTypes>,
  ): Promise<Output>;
}

export const s3Client = perScope((options) => new S3Client(options));

const namesRegion = z.object({
  $response: z.object({ headers: z.object({ 'x-amz-bucket-region': z.string() }) }),
});

const bucketRegions = new Map<string | undefined, string>();

/**
 * Sends to a bucket wherever it is, trying the scope's Region first: an s3:// source does not say. The SDK's
 * `followRegionRedirects` changes the Region of the whole client for a while, which breaks calls made meanwhile.
 */
export function s3(scope: Scope): Buckets {
  return {
    async send(command) {
      const { Bucket } = command.input;
      const tried = bucketRegions.get(Bucket) ?? scope.region;
      try {
        return await s3Client({ ...scope, region: tried }).send(command);
      } catch (error) {
        const actual = namesRegion.safeParse(error).data?.$response.headers['x-amz-bucket-region'];
        if (!actual || actual === tried) throw error;
        bucketRegions.set(Bucket, actual);
        return s3Client({ ...scope, region: actual }).send(command);
      }
    },
  };
}
