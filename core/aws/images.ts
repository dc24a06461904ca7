import { type ImageMetadata, paginateDescribeInstanceImageMetadata } from '@aws-sdk/client-ec2';
import { chunk, uniqBy } from 'es-toolkit';
import type { ImageDetails } from '../model/image.ts';
import type { Instance } from '../model/instance.ts';
import type { Scope } from '../model/scope.ts';
import { ec2 } from './ec2.ts';
import { MAX_FILTER_VALUES } from './instances.ts';

const timeOf = (iso: string | undefined): number | undefined => Date.parse(iso ?? '') || undefined;

function toDetails({ CreationDate, DeprecationTime, State, ImageAllowed }: ImageMetadata): ImageDetails {
  return {
    createdAt: timeOf(CreationDate),
    deprecatedAt: timeOf(DeprecationTime),
    deregistered: State === 'deregistered',
    allowed: ImageAllowed,
  };
}

/**
 * The images that these instances run, by id. Unlike DescribeImages, this call also covers images that are
 * deregistered or no longer shared. It answers for instances, so one instance of each image is asked about.
 */
export async function describeImagesOf(
  scope: Scope,
  instances: Instance[],
): Promise<Map<string, ImageDetails>> {
  const images = new Map<string, ImageDetails>();
  const samples = uniqBy(instances, ({ imageId }) => imageId).map(({ instanceId }) => instanceId);
  for (const Values of chunk(samples, MAX_FILTER_VALUES)) {
    // A filter, because one unknown id in `InstanceIds` fails the call.
    const pages = paginateDescribeInstanceImageMetadata(
      { client: ec2(scope) },
      { Filters: [{ Name: 'instance-id', Values }] },
    );
    for await (const { InstanceImageMetadata = [] } of pages) {
      for (const { ImageMetadata: found } of InstanceImageMetadata)
        if (found?.ImageId) images.set(found.ImageId, toDetails(found));
    }
  }
  return images;
}
