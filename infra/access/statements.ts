import { ArnFormat } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { groupBy, partition, uniq } from 'es-toolkit';
import {
  BUCKET_PREFIXES,
  CONFIG_PARAMETER,
  DEPLOYMENT_PARAMETER,
  SLACK_SECRET,
} from '../../core/model/deployment.ts';
import type { Queues } from '../resources/queues.ts';
import type { Resources, Settings } from '../settings.ts';

export function allow(
  actions: string[],
  resources: string[],
  conditions?: Record<string, object>,
): PolicyStatement[] {
  return resources.length === 0 ? [] : [new PolicyStatement({ actions, resources, conditions })];
}

/** A condition that stays small however many resources it covers. */
export function inWatchedRegions({ regions }: Settings): Record<string, object> {
  return { StringEquals: { 'aws:RequestedRegion': regions } };
}

/** Lets a key be used only by way of these services, never directly. */
export function useKeys(actions: string[], keys: string[], services: string[]): PolicyStatement[] {
  const viaService = services.map((service) => `${service}.*.amazonaws.com`);
  return allow(actions, keys, { StringLike: { 'kms:ViaService': viaService } });
}

/** What everyone needs: to find the deployment, and to get through its customer key. */
export function connect({ stack, config }: Settings): PolicyStatement[] {
  const parameters = [DEPLOYMENT_PARAMETER, CONFIG_PARAMETER].map((name) =>
    stack.formatArn({ service: 'ssm', resource: `parameter${name}` }),
  );
  const keys = config.kmsKeyArn ? [config.kmsKeyArn] : [];
  return [
    ...allow(['ssm:GetParameters'], parameters),
    ...useKeys(['kms:Decrypt', 'kms:GenerateDataKey'], keys, ['dynamodb', 's3', 'secretsmanager']),
  ];
}

const TABLE_ACTIONS = {
  read: ['GetItem', 'BatchGetItem', 'Query', 'ConditionCheckItem'],
  append: ['PutItem'],
  write: ['PutItem', 'UpdateItem'],
  delete: ['DeleteItem'],
};

const inPartitions = (keys: string[]) => ({ 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': keys } });

const partitionsOf = ({ conditions }: PolicyStatement): string[] | undefined =>
  conditions['ForAllValues:StringLike']?.['dynamodb:LeadingKeys'];

/** Access to some partitions of the table. Pass a policy's statements through `mergeTableAccess`. */
export function partitions(
  { table }: Resources,
  access: keyof typeof TABLE_ACTIONS,
  keys: string[],
): PolicyStatement[] {
  const actions = TABLE_ACTIONS[access].map((action) => `dynamodb:${action}`);
  return allow(actions, [table.tableArn], inPartitions(keys));
}

/**
 * Leaves one statement for each action on the table, naming all of that action's partitions. AWS does not
 * say whether IAM judges a transaction's keys singly or as one set, and as a set they must all match one statement.
 */
export function mergeTableAccess(statements: PolicyStatement[]): PolicyStatement[] {
  const [onTable, others] = partition(statements, (statement) => partitionsOf(statement) !== undefined);
  const keysFor = (action: string) =>
    uniq(onTable.flatMap((each) => (each.actions.includes(action) && partitionsOf(each)) || [])).sort();
  const table = uniq(onTable.flatMap(({ resources }) => resources));
  const actions = uniq(onTable.flatMap(({ actions }) => actions));
  const withSameKeys = Object.values(groupBy(actions, (action) => keysFor(action).join()));
  return [
    ...others,
    ...withSameKeys.flatMap((alike) => allow(alike, table, inPartitions(uniq(alike.flatMap(keysFor))))),
  ];
}

export function objects(
  { bucket }: Resources,
  actions: string[],
  ...folders: (keyof typeof BUCKET_PREFIXES)[]
): PolicyStatement[] {
  const arns = folders.map((folder) => bucket.arnForObjects(`${BUCKET_PREFIXES[folder]}*`));
  return allow(
    actions.map((action) => `s3:${action}`),
    arns,
  );
}

/** Without this right, S3 answers "access denied" for an object that is merely missing. */
export function listBucket({ bucket }: Resources): PolicyStatement[] {
  return allow(['s3:ListBucket', 's3:ListBucketVersions'], [bucket.bucketArn]);
}

export function send({ queues }: Resources, ...names: (keyof Queues)[]): PolicyStatement[] {
  return allow(
    ['sqs:SendMessage'],
    names.map((name) => queues[name].queueArn),
  );
}

export function readSlackSecret({ stack }: Settings): PolicyStatement[] {
  const arn = stack.formatArn({
    service: 'secretsmanager',
    resource: 'secret',
    // Secrets Manager ends an ARN with six random characters.
    resourceName: `${SLACK_SECRET}-??????`,
    arnFormat: ArnFormat.COLON_RESOURCE_NAME,
  });
  return allow(['secretsmanager:GetSecretValue'], [arn]);
}
