import { PutCommand, UpdateCommand } from '@aws-sdk/lib-dynamodb';
import * as z from 'zod';
import { DAY, epochSeconds } from '../model/time.ts';
import { FORMAT, getItem, type Key, type Table } from './table.ts';

const trailSchema = z.object({ readThrough: z.number().optional(), problem: z.string().optional() });
export type TrailState = z.infer<typeof trailSchema>;

const sweepStateSchema = z.object({
  lastStartedAt: z.number().optional(),
  lastCompletedAt: z.number().optional(),
  firstCompletedAt: z.number().optional(),
  /** By `scopeKey`. */
  trails: z.record(z.string(), trailSchema).default({}),
  /** The first sweep of each scope that was added after the deployment's own first sweep, by `scopeKey`. */
  addedScopes: z
    .record(z.string(), z.object({ startedAt: z.number(), completedAt: z.number().optional() }))
    .default({}),
});
export type SweepState = z.infer<typeof sweepStateSchema>;

const STATE: Key = { pk: 'SWEEP', sk: 'STATE' };
const runKey = (sweepId: string): Key => ({ pk: 'SWEEP', sk: `RUN#${sweepId}` });

export async function readSweepState(table: Table): Promise<SweepState> {
  return (await getItem(table, STATE, sweepStateSchema)) ?? { trails: {}, addedScopes: {} };
}

async function updateState(
  table: Table,
  assignments: string,
  values: Record<string, unknown>,
): Promise<void> {
  await table.client.send(
    new UpdateCommand({
      TableName: table.name,
      Key: STATE,
      UpdateExpression: `SET #format = :format, ${assignments}`,
      ExpressionAttributeNames: { '#format': 'format' },
      ExpressionAttributeValues: { ':format': FORMAT, ...values },
    }),
  );
}

export function recordSweepStart(table: Table, at: number, trails: SweepState['trails']): Promise<void> {
  return updateState(table, 'lastStartedAt = :at, trails = :trails', { ':at': at, ':trails': trails });
}

export function recordAddedScopes(table: Table, addedScopes: SweepState['addedScopes']): Promise<void> {
  return updateState(table, 'addedScopes = :addedScopes', { ':addedScopes': addedScopes });
}

/** A first sweep that missed a Region still counts as the first, or its summary would wait for ever. */
export function recordSweepEnd(table: Table, at: number, whole: boolean): Promise<void> {
  const first = 'firstCompletedAt = if_not_exists(firstCompletedAt, :at)';
  return updateState(table, whole ? `${first}, lastCompletedAt = :at` : first, { ':at': at });
}

export async function expectPages(
  table: Table,
  sweepId: string,
  pages: number[],
  now: number,
): Promise<void> {
  const Item = {
    ...runKey(sweepId),
    format: FORMAT,
    pending: new Set(pages),
    expiresAt: epochSeconds(now + DAY),
  };
  await table.client.send(new PutCommand({ TableName: table.name, Item }));
}

/** True once no page of the sweep is left. Safe to repeat. */
export async function finishPage(table: Table, sweepId: string, page: number): Promise<boolean> {
  const { Attributes } = await table.client.send(
    new UpdateCommand({
      TableName: table.name,
      Key: runKey(sweepId),
      UpdateExpression: 'DELETE pending :page',
      ExpressionAttributeValues: { ':page': new Set([page]) },
      ReturnValues: 'ALL_NEW',
    }),
  );
  // DynamoDB removes a set together with its last element.
  return Attributes?.pending === undefined;
}
