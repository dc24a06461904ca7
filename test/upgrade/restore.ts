import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { BatchWriteCommand, DynamoDBDocumentClient } from '@aws-sdk/lib-dynamodb';
import { chunk } from 'es-toolkit';
import { IMAGE_ID } from '../../sandbox/helpers/ec2.ts';
import type { Sandbox } from '../../sandbox/index.ts';

/**
 * Fills a new sandbox with a recording, without an event or a stream record: the deployment has just been
 * upgraded. Durable executions are not recorded, so those that were under way count as having died.
 */
export async function restore(sb: Sandbox, recording) {
  const { region, deployment } = sb;
  const table = DynamoDBDocumentClient.from(sb.client(DynamoDBClient));
  for (const items of chunk(recording.table, 25)) {
    const puts = items.map((Item) => ({ PutRequest: { Item } }));
    await table.send(new BatchWriteCommand({ RequestItems: { [deployment.table]: puts } }));
  }
  await sb.moto.control('take_stream_records', { region, table: deployment.table });
  await sb.moto.control('restore_objects', { bucket: deployment.bucket, recorded: recording.bucket });
  await sb.moto.control('restore_instances', { region, image: IMAGE_ID, recorded: recording.instances });

  for (const { id, runs = '' } of recording.instances) {
    mkdirSync(sb.guests.root(id), { recursive: true });
    writeFileSync(join(sb.guests.root(id), 'runs'), runs);
  }
  await sb.guests.allow(
    ...recording.bucket.filter(({ key }) => key.startsWith('desired/')).map(({ body }) => body),
  );
  sb.commands.push(...recording.commands);
  sb.cloudTrail.history.push(
    ...recording.cloudtrail.map((summary) => ({ region, time: summary.EventTime * 1000, summary })),
  );
  sb.slack.messages.push(...recording.slack.map((message) => ({ ...message, edits: [] })));
  for (const queue of ['hints', 'wake'] as const) {
    for (const body of recording.deployment.queued[queue]) sb.enqueue(queue, body);
  }
}
