import {
  type Cause,
  type Member,
  memberSchema,
  type StoredAlert,
  storedAlertSchema,
} from '../model/alert.ts';
import type { InstanceRef } from '../model/instance.ts';
import { refKey } from '../model/instance.ts';
import { FORMAT, getItem, type Key, listPartition, type Table, type TransactItem } from './table.ts';

export const ALERTS_PARTITION = 'GROUPS';

export const alertKey = (alertId: string): Key => ({ pk: ALERTS_PARTITION, sk: alertId });

const membersPartition = (alertId: string): string => `MEMBERS#${alertId}`;

export const memberKey = (alertId: string, ref: InstanceRef): Key => ({
  pk: membersPartition(alertId),
  sk: refKey(ref),
});

export function readAlert(table: Table, alertId: string): Promise<StoredAlert | undefined> {
  return getItem(table, alertKey(alertId), storedAlertSchema);
}

export function listAlerts(table: Table): Promise<StoredAlert[]> {
  return listPartition(table, ALERTS_PARTITION, storedAlertSchema);
}

export function listMembers(table: Table, alertId: string): Promise<Member[]> {
  return listPartition(table, membersPartition(alertId), memberSchema);
}

/** Creates the alert if need be, and marks it as having something to deliver. */
export function raiseRevision(table: Table, alertId: string, cause: Cause, now: number): TransactItem {
  return {
    Update: {
      TableName: table.name,
      Key: alertKey(alertId),
      UpdateExpression: 'SET #format = :format, id = :id, cause = :cause, updatedAt = :now ADD revision :one',
      ExpressionAttributeNames: { '#format': 'format' },
      ExpressionAttributeValues: {
        ':format': FORMAT,
        ':id': alertId,
        ':cause': cause,
        ':now': now,
        ':one': 1,
      },
    },
  };
}

export function putMember(table: Table, alertId: string, member: Member): TransactItem {
  return {
    Put: { TableName: table.name, Item: { ...memberKey(alertId, member), format: FORMAT, ...member } },
  };
}
