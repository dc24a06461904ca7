import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import { ReadWriteType, Trail } from 'aws-cdk-lib/aws-cloudtrail';
import { BlockPublicAccess, Bucket, BucketEncryption } from 'aws-cdk-lib/aws-s3';
import type { Construct } from 'constructs';
import { acknowledge } from '../acknowledge.ts';

/** Adds the smallest trail that makes CloudTrail pass API calls to EventBridge: write calls, in every Region. */
export function addTrail(scope: Construct): Trail {
  const bucket = new Bucket(scope, 'TrailBucket', {
    blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
    enforceSSL: true,
    encryption: BucketEncryption.S3_MANAGED,
    lifecycleRules: [{ expiration: Duration.days(90) }],
    removalPolicy: RemovalPolicy.RETAIN,
  });
  acknowledge(bucket, 'S1', 'It holds only logs, whose integrity CloudTrail signs.');
  return new Trail(scope, 'Trail', { bucket, managementEvents: ReadWriteType.WRITE_ONLY });
}
