import { chunk } from 'es-toolkit';
import type { Member, StoredAlert } from '../model/alert.ts';
import { type Delivery, deliverySchema } from '../model/delivery.ts';
import { DAY } from '../model/time.ts';
import { alertKey, memberKey } from './alerts.ts';
import {
  getItem,
  type Key,
  listPartition,
  putVersioned,
  type Table,
  type TransactItem,
  transact,
} from './table.ts';

const PARTITION = 'DELIVERIES';

/** A transaction takes 100 items, and each of ours has one besides the members. */
export const MEMBERS_PER_TRANSACTION = 99;

const keyOf = (id: string): Key => ({ pk: PARTITION, sk: id });

export const newDelivery = (id: string): Delivery => ({ id, version: 0, destinations: {} });

export async function readDelivery(table: Table, id: string): Promise<Delivery> {
  return (await getItem(table, keyOf(id), deliverySchema)) ?? newDelivery(id);
}

export function listDeliveries(table: Table): Promise<Delivery[]> {
  return listPartition(table, PARTITION, deliverySchema);
}

/** The saved delivery, or undefined if someone else has written it since it was read. */
export async function saveDelivery(
  table: Table,
  delivery: Delivery,
  alongside: TransactItem[] = [],
): Promise<Delivery | undefined> {
  const saved = await transact(table, [
    putVersioned(table, { ...keyOf(delivery.id), ...delivery }),
    ...alongside,
  ]);
  return saved ? { ...delivery, version: delivery.version + 1 } : undefined;
}

export interface Undelivered {
  id: string;
  destination: string;
  since: number;
  problem: string;
}

/** Every message whose last try failed, and why. One that is no longer tried, such as an old digest, is left out. */
export async function listUndelivered(table: Table): Promise<Undelivered[]> {
  const deliveries = await listDeliveries(table);
  return deliveries.flatMap(({ id, destinations }) =>
    Object.entries(destinations).flatMap(([destination, { failing, notBefore = 0 }]) =>
      failing && notBefore + DAY > Date.now()
        ? [{ id, destination, since: failing.since, problem: failing.problem }]
        : [],
    ),
  );
}

/**
 * Deletes an alert whose members have all left, and saves its delivery's last state along with that.
 * It stops as soon as the alert changes, so a member that joins meanwhile is never lost.
 */
export async function deleteAlert(
  table: Table,
  alert: StoredAlert,
  members: Member[],
  delivery: Delivery,
): Promise<void> {
  const TableName = table.name;
  const unchanged = {
    TableName,
    Key: alertKey(alert.id),
    ConditionExpression: 'revision = :revision AND updatedAt = :updatedAt',
    ExpressionAttributeValues: { ':revision': alert.revision, ':updatedAt': alert.updatedAt },
  };
  for (const batch of chunk(members, MEMBERS_PER_TRANSACTION)) {
    const deletes = batch.map((member) => ({ Delete: { TableName, Key: memberKey(alert.id, member) } }));
    if (!(await transact(table, [{ ConditionCheck: unchanged }, ...deletes]))) return;
  }
  await transact(table, [{ Delete: unchanged }, putVersioned(table, { ...keyOf(delivery.id), ...delivery })]);
}

/**
 * Deletes members that have left an alert, and saves the delivery that counts them, all or nothing.
 * Undefined if the delivery or one of the members has been written since it was read.
 */
export async function deleteMembers(
  table: Table,
  alertId: string,
  members: Member[],
  delivery: Delivery,
): Promise<Delivery | undefined> {
  const deletes = members.map((member) => ({
    Delete: {
      TableName: table.name,
      Key: memberKey(alertId, member),
      ConditionExpression: 'joinedAt = :joinedAt',
      ExpressionAttributeValues: { ':joinedAt': member.joinedAt },
    },
  }));
  return saveDelivery(table, delivery, deletes);
}

/** Has an alert's message rendered again, though none of its members has changed. */
export async function redrawAlert(table: Table, alertId: string): Promise<void> {
  const Update = {
    TableName: table.name,
    Key: alertKey(alertId),
    UpdateExpression: 'ADD revision :one',
    ConditionExpression: 'attribute_exists(pk)',
    ExpressionAttributeValues: { ':one': 1 },
  };
  await transact(table, [{ Update }]);
}
