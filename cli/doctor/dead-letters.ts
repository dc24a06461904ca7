import {
  DeleteMessageCommand,
  GetQueueAttributesCommand,
  type Message,
  ReceiveMessageCommand,
  SendMessageCommand,
} from '@aws-sdk/client-sqs';
import { attempt } from 'es-toolkit';
import * as z from 'zod';
import { sqs } from '../../core/aws/queue.ts';
import type { Deployment } from '../../core/model/deployment.ts';
import { counted } from '../../core/model/plural.ts';
import { type Diagnosis, failed, ok } from './result.ts';

/** What Lambda writes when it gives up on a batch from the table's stream. It holds no records. */
const streamFailure = z.object({ DDBStreamBatchInfo: z.object({}) });

async function countDeadLetters(deployment: Deployment): Promise<number> {
  const { Attributes } = await sqs(deployment).send(
    new GetQueueAttributesCommand({
      QueueUrl: deployment.queues.deadLetters,
      AttributeNames: ['ApproximateNumberOfMessages'],
    }),
  );
  return Number(Attributes?.ApproximateNumberOfMessages ?? 0);
}

export async function checkDeadLetters(deployment: Deployment): Promise<Diagnosis> {
  const waiting = await countDeadLetters(deployment);
  if (waiting === 0) return ok('The dead-letter queue is empty.');
  const fix = 'Fix the error in the functions\' logs, then run "userdata-drift doctor --redrive".';
  return failed(`${counted(waiting, 'message')} failed on every attempt.`, fix);
}

/** The queue and body with which to resend a dead letter. Undefined if it came from none of our queues. */
function destinationOf({ queues }: Deployment, { Body = '', Attributes }: Message) {
  const name = Attributes?.DeadLetterQueueSourceArn?.split(':').at(-1);
  const QueueUrl = [queues.hints, queues.sweep, queues.wake].find((url) => url.endsWith(`/${name}`));
  if (QueueUrl) return { QueueUrl, MessageBody: Body };
  const [, json] = attempt(() => JSON.parse(Body));
  // A failed stream batch cannot be resent. This message makes dispatch send everything undelivered, which covers it.
  const catchUp = { QueueUrl: queues.wake, MessageBody: JSON.stringify({ kind: 'sweep' }) };
  return streamFailure.safeParse(json).success ? catchUp : undefined;
}

/** Sends each dead letter back to where it came from. One is deleted only after it has been sent. */
export async function redrive(deployment: Deployment): Promise<Diagnosis> {
  const client = sqs(deployment);
  const QueueUrl = deployment.queues.deadLetters;
  const seen = new Set<string | undefined>();
  let sent = 0;
  // Stop at the number that were there at first, since a message that fails again returns to this queue.
  const waiting = await countDeadLetters(deployment);
  while (seen.size < waiting) {
    const { Messages = [] } = await client.send(
      new ReceiveMessageCommand({
        QueueUrl,
        MaxNumberOfMessages: 10,
        MessageSystemAttributeNames: ['All'],
        // A short poll asks only some of SQS's servers, and can miss messages.
        WaitTimeSeconds: 2,
      }),
    );
    const fresh = Messages.filter(({ MessageId }) => !seen.has(MessageId));
    if (fresh.length === 0) break;
    for (const message of fresh) {
      seen.add(message.MessageId);
      const destination = destinationOf(deployment, message);
      if (!destination) continue;
      await client.send(new SendMessageCommand(destination));
      await client.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle: message.ReceiptHandle }));
      sent++;
    }
  }
  const done = `Sent back ${counted(sent, 'message')}.`;
  if (sent === seen.size) return ok(done);
  return failed(
    `${done} Left ${seen.size - sent} that came from none of our queues.`,
    `Read and delete those, in ${QueueUrl}.`,
  );
}
