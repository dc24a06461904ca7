import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { clamp } from 'es-toolkit';
import type { Deployment } from '../model/deployment.ts';
import { SECOND } from '../model/time.ts';
import { perScope } from './clients.ts';

const MAX_DELAY_SECONDS = 900;

export const sqs = perScope((options) => new SQSClient({ ...options, useQueueUrlAsEndpoint: false }));

/** Sends to one of our queues. SQS cuts a delay off at 15 minutes, so a receiver must expect to be early. */
export async function enqueue(
  deployment: Deployment,
  queue: keyof Deployment['queues'],
  message: object,
  delay = 0,
): Promise<void> {
  await sqs(deployment).send(
    new SendMessageCommand({
      QueueUrl: deployment.queues[queue],
      MessageBody: JSON.stringify(message),
      DelaySeconds: clamp(Math.ceil(delay / SECOND), 0, MAX_DELAY_SECONDS),
    }),
  );
}
