import { Duration } from 'aws-cdk-lib';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import type { Deployment } from '../../core/model/deployment.ts';
import { type FunctionName, SIZES } from './function.ts';

export type Queues = Record<keyof Deployment['queues'], Queue>;

// Messages hold ids only, and EventBridge cannot send to a queue under the AWS-managed KMS key.
const SECURED = { encryption: QueueEncryption.SQS_MANAGED, enforceSSL: true };

export function addQueues(scope: Construct): Queues {
  const deadLetters = new Queue(scope, 'DeadLetters', { ...SECURED, retentionPeriod: Duration.days(14) });
  const queueFor = (id: string, consumer: FunctionName) =>
    new Queue(scope, id, {
      ...SECURED,
      // AWS suggests six times the time-out, which would put half an hour between attempts.
      visibilityTimeout: SIZES[consumer].timeout.plus(Duration.minutes(1)),
      deadLetterQueue: { queue: deadLetters, maxReceiveCount: 5 },
    });
  return {
    hints: queueFor('Hints', 'check'),
    sweep: queueFor('SweepPages', 'sweep'),
    wake: queueFor('Wake', 'dispatch'),
    deadLetters,
  };
}
