import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import { AttributeType, BillingMode, StreamViewType, Table, TableEncryption } from 'aws-cdk-lib/aws-dynamodb';
import { type IKey, Key } from 'aws-cdk-lib/aws-kms';
import { BlockPublicAccess, Bucket, BucketEncryption, type CfnBucket } from 'aws-cdk-lib/aws-s3';
import type { Construct } from 'constructs';
import type { Config } from '../../core/model/config.ts';
import { BUCKET_PREFIXES } from '../../core/model/deployment.ts';
import { acknowledge } from '../acknowledge.ts';

const textKey = (name: string) => ({ name, type: AttributeType.STRING });

function customerKey(scope: Construct, id: string, { kmsKeyArn }: Config): IKey | undefined {
  return kmsKeyArn ? Key.fromKeyArn(scope, id, kmsKeyArn) : undefined;
}

export function addTable(scope: Construct, config: Config): Table {
  const encryptionKey = customerKey(scope, 'TableKey', config);
  const table = new Table(scope, 'Table', {
    partitionKey: textKey('pk'),
    sortKey: textKey('sk'),
    billingMode: BillingMode.PAY_PER_REQUEST,
    timeToLiveAttribute: 'expiresAt',
    stream: StreamViewType.KEYS_ONLY,
    encryption: encryptionKey ? TableEncryption.CUSTOMER_MANAGED : TableEncryption.AWS_MANAGED,
    encryptionKey,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    deletionProtection: true,
    removalPolicy: RemovalPolicy.RETAIN,
  });
  table.addGlobalSecondaryIndex({
    indexName: 'timeline',
    partitionKey: textKey('timeline'),
    sortKey: textKey('sk'),
  });
  return table;
}

export function addBucket(scope: Construct, config: Config): Bucket {
  const encryptionKey = customerKey(scope, 'BucketKey', config);
  const day = Duration.days(1);
  const bucket = new Bucket(scope, 'Bucket', {
    versioned: true,
    blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
    enforceSSL: true,
    encryption: encryptionKey ? BucketEncryption.KMS : BucketEncryption.S3_MANAGED,
    encryptionKey,
    bucketKeyEnabled: encryptionKey && true,
    removalPolicy: RemovalPolicy.RETAIN,
    // Old versions under desired/ never expire: they are how an old release is told apart from a hand edit.
    lifecycleRules: [
      { id: 'runs', prefix: BUCKET_PREFIXES.runs, expiration: day, noncurrentVersionExpiration: day },
      {
        id: 'manifests',
        prefix: BUCKET_PREFIXES.manifests,
        expiration: Duration.days(120),
        noncurrentVersionExpiration: day,
      },
      { id: 'leftovers', expiredObjectDeleteMarker: true, abortIncompleteMultipartUploadAfter: day },
    ],
  });
  // The L2 property for this adds a custom resource, with a function and a role of its own.
  (bucket.node.defaultChild as CfnBucket).notificationConfiguration = {
    eventBridgeConfiguration: { eventBridgeEnabled: true },
  };
  acknowledge(
    bucket,
    'S1',
    "Objects are versioned and checked by hash. Reads belong in the account's own trail.",
  );
  return bucket;
}
