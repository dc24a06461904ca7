import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import {
  BatchGetCommand,
  DynamoDBDocumentClient,
  GetCommand,
  paginateQuery,
  type QueryCommandInput,
  TransactWriteCommand,
  type TransactWriteCommandInput,
} from '@aws-sdk/lib-dynamodb';
import { chunk, delay } from 'es-toolkit';
import type * as z from 'zod';
import { perScope } from '../aws/clients.ts';
import { UserError } from '../model/errors.ts';
import type { Scope } from '../model/scope.ts';
import { afterEarlierWrites, cancellationReasons, retryingConflicts } from './conflicts.ts';

/** Every item carries this. Raise it only together with a migration in `parseItem`. */
export const FORMAT = 1;

const MAX_BATCH_KEYS = 100;

export interface Table {
  name: string;
  client: DynamoDBDocumentClient;
}
export type Key = { pk: string; sk: string };
export type TransactItem = NonNullable<TransactWriteCommandInput['TransactItems']>[number];

const documents = perScope((options) =>
  DynamoDBDocumentClient.from(retryingConflicts(new DynamoDBClient(options)), {
    marshallOptions: { removeUndefinedValues: true },
  }),
);

export function openTable(home: Scope, name: string): Table {
  return { name, client: documents(home) };
}

function parseItem<T>(schema: z.ZodType<T>, item: Record<string, unknown>): T {
  if (item.format !== FORMAT) {
    throw new UserError(
      `The table holds a record in format ${item.format}. Upgrade userdata-drift to read it.`,
    );
  }
  return schema.parse(item);
}

export async function getItem<T>(table: Table, key: Key, schema: z.ZodType<T>): Promise<T | undefined> {
  const { Item } = await table.client.send(
    new GetCommand({ TableName: table.name, Key: key, ConsistentRead: true }),
  );
  return Item && parseItem(schema, Item);
}

/** The items that exist, in no particular order. Keys must be distinct. */
export async function getItems<T>(table: Table, keys: Key[], schema: z.ZodType<T>): Promise<T[]> {
  const items: T[] = [];
  for (const batch of chunk(keys, MAX_BATCH_KEYS)) {
    let wanted: Record<string, unknown>[] = batch;
    for (let round = 0; wanted.length > 0; round++) {
      if (round > 0) await delay(50 * round);
      const { Responses, UnprocessedKeys } = await table.client.send(
        new BatchGetCommand({ RequestItems: { [table.name]: { Keys: wanted, ConsistentRead: true } } }),
      );
      items.push(...(Responses?.[table.name] ?? []).map((item) => parseItem(schema, item)));
      wanted = UnprocessedKeys?.[table.name]?.Keys ?? [];
    }
  }
  return items;
}

export async function query<T>(
  table: Table,
  input: Omit<QueryCommandInput, 'TableName'>,
  schema: z.ZodType<T>,
): Promise<T[]> {
  const items: T[] = [];
  for await (const { Items = [] } of paginateQuery(
    { client: table.client },
    { TableName: table.name, ...input },
  )) {
    items.push(...Items.map((item) => parseItem(schema, item)));
  }
  return items;
}

/** A whole partition, read consistently, in key order. */
export function listPartition<T>(table: Table, pk: string, schema: z.ZodType<T>): Promise<T[]> {
  const input = { KeyConditionExpression: 'pk = :pk', ExpressionAttributeValues: { ':pk': pk } };
  return query(table, { ...input, ConsistentRead: true }, schema);
}

function keyTouchedBy({ Put, Update, Delete, ConditionCheck }: TransactItem): string {
  const { pk, sk } = Put?.Item ?? (Update ?? Delete ?? ConditionCheck)?.Key ?? {};
  return `${pk} ${sk}`;
}

/** Writes all or nothing. False means that a condition did not hold. */
export async function transact(table: Table, items: TransactItem[]): Promise<boolean> {
  try {
    await afterEarlierWrites(items.map(keyTouchedBy), () =>
      table.client.send(new TransactWriteCommand({ TransactItems: items })),
    );
    return true;
  } catch (error) {
    if (cancellationReasons(error).includes('ConditionalCheckFailed')) return false;
    throw error;
  }
}

/** A put that succeeds only if the item still has the version that was read; 0 means that there was none. */
export function putVersioned(table: Table, item: Key & { version: number }): TransactItem {
  const condition =
    item.version === 0
      ? { ConditionExpression: 'attribute_not_exists(pk)' }
      : { ConditionExpression: 'version = :read', ExpressionAttributeValues: { ':read': item.version } };
  return {
    Put: {
      TableName: table.name,
      Item: { ...item, format: FORMAT, version: item.version + 1 },
      ...condition,
    },
  };
}
