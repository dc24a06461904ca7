// Which content has failed at boot on which image. Each pair has one item for each account, whose two times only ever rise, so
// writes may be repeated or come in any order. They are outside the rows' transactions, which would contend for it.

import { UpdateCommand } from '@aws-sdk/lib-dynamodb';
import { compact, once } from 'es-toolkit';
import * as z from 'zod';
import { accountKey } from '../model/accounts.ts';
import { errorName } from '../model/errors.ts';
import { countsIn } from '../model/reported-failure.ts';
import type { Scope } from '../model/scope.ts';
import { DAY, epochSeconds } from '../model/time.ts';
import { meaningOf } from './meanings.ts';
import type { Service } from './service.ts';
import { FORMAT, listPartition, requireReadable, type Table } from './table.ts';

const PARTITION = 'INSTANCES#BOOT-FAILURES';
/** After a pair's latest failure. An image is hardly launched for so long. */
const KEPT_FOR = 730 * DAY;
/** A pair that has been cleared is kept only so that a late report of an earlier failure does not count. */
const CLEARED_KEPT_FOR = 7 * DAY;

const bootFailureSchema = z.object({
  imageId: z.string(),
  meaning: z.string(),
  /** The member that reported it. Absent for the home account. */
  account: z.string().optional(),
  /** The content, outcome and id of the latest instance that failed, and the time of its launch. */
  hash: z.string(),
  outcome: z.enum(['failed', 'ignored']),
  instanceId: z.string(),
  failedAt: z.number(),
  /** Other accounts wait from here, so that failing again and again does not hold them up for good. */
  firstFailedAt: z.number().optional(),
  /** The latest Accept, or launch that booted well. */
  clearedAt: z.number().optional(),
});
export type BootFailure = z.infer<typeof bootFailureSchema>;

/** The failures at boot, in any account, that stand against this content or an equivalent, on this image or, with none, on any. */
export type FindBootFailures = (hash: string, imageId: string | undefined) => Promise<BootFailure[]>;

export const bootFailureCountsIn = (scope: Scope, failure: BootFailure): boolean =>
  countsIn(scope, accountKey(failure), failure.firstFailedAt ?? failure.failedAt);

/** Reads the table on first use, and then answers from that read. It throws if a record cannot be read. */
export function bootFailureFinder(service: Service): FindBootFailures {
  const listStanding = once(async () => {
    const all = await listPartition(service.table, PARTITION, bootFailureSchema);
    requireReadable(service.table, PARTITION);
    return all.filter(({ failedAt, clearedAt = 0 }) => failedAt >= clearedAt);
  });
  return async (hash, imageId) => {
    const onImage = (await listStanding()).filter(
      (each) => imageId === undefined || each.imageId === imageId,
    );
    const meaning = onImage.length > 0 && (await meaningOf(service, hash));
    // The hash still fits if a release has changed what counts as equivalent.
    return onImage.filter((failure) => failure.meaning === meaning || failure.hash === hash);
  };
}

/** Sets a pair's fields, unless `condition` shows that the item has later news. */
async function update(
  table: Table,
  { imageId, meaning, account }: Pick<BootFailure, 'imageId' | 'meaning' | 'account'>,
  fields: Record<string, unknown>,
  condition: string,
): Promise<void> {
  const names = Object.keys(fields).filter((name) => fields[name] !== undefined);
  const assigned = (name: string) =>
    name === 'firstFailedAt' ? `if_not_exists(#${name}, :${name})` : `:${name}`;
  const command = new UpdateCommand({
    TableName: table.name,
    Key: { pk: PARTITION, sk: compact([imageId, meaning, account]).join('#') },
    UpdateExpression: `SET ${names.map((name) => `#${name} = ${assigned(name)}`).join(', ')}`,
    ConditionExpression: condition,
    ExpressionAttributeNames: Object.fromEntries(names.map((name) => [`#${name}`, name])),
    ExpressionAttributeValues: Object.fromEntries(names.map((name) => [`:${name}`, fields[name]])),
  });
  await table.client.send(command).catch((error: unknown) => {
    if (errorName(error) !== 'ConditionalCheckFailedException') throw error;
  });
}

export async function recordBootFailure(
  service: Service,
  failure: Omit<BootFailure, 'meaning' | 'firstFailedAt' | 'clearedAt'>,
): Promise<void> {
  const record = { ...failure, meaning: await meaningOf(service, failure.hash) };
  const fields = {
    ...record,
    firstFailedAt: failure.failedAt,
    format: FORMAT,
    expiresAt: epochSeconds(failure.failedAt + KEPT_FOR),
  };
  const isLatest = 'failedAt < :failedAt AND (attribute_not_exists(clearedAt) OR clearedAt <= :failedAt)';
  await update(service.table, record, fields, `attribute_not_exists(pk) OR (${isLatest})`);
}

/** Lifts a failure, unless the content has failed on that image in a launch at or after `clearedAt`. */
export function clearBootFailure({ table }: Service, failure: BootFailure, clearedAt: number): Promise<void> {
  const fields = { clearedAt, expiresAt: epochSeconds(Date.now() + CLEARED_KEPT_FOR) };
  const isLatest = 'failedAt < :clearedAt AND (attribute_not_exists(clearedAt) OR clearedAt < :clearedAt)';
  return update(table, failure, fields, isLatest);
}
