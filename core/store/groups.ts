import { type Cause, type Group, groupSchema, type Member, memberSchema } from '../model/group.ts';
import type { InstanceRef } from '../model/instance.ts';
import { refKey } from '../model/instance.ts';
import { FORMAT, getItem, type Key, listPartition, type Table, type TransactItem } from './table.ts';

export const GROUPS_PARTITION = 'GROUPS';

export const groupKey = (groupId: string): Key => ({ pk: GROUPS_PARTITION, sk: groupId });

const membersPartition = (groupId: string): string => `MEMBERS#${groupId}`;

export const memberKey = (groupId: string, ref: InstanceRef): Key => ({
  pk: membersPartition(groupId),
  sk: refKey(ref),
});

export function readGroup(table: Table, groupId: string): Promise<Group | undefined> {
  return getItem(table, groupKey(groupId), groupSchema);
}

export function listGroups(table: Table): Promise<Group[]> {
  return listPartition(table, GROUPS_PARTITION, groupSchema);
}

export function listMembers(table: Table, groupId: string): Promise<Member[]> {
  return listPartition(table, membersPartition(groupId), memberSchema);
}

/** Creates the alert if need be, and marks it as having something to deliver. */
export function raiseRevision(table: Table, groupId: string, cause: Cause, now: number): TransactItem {
  return {
    Update: {
      TableName: table.name,
      Key: groupKey(groupId),
      UpdateExpression: 'SET #format = :format, id = :id, cause = :cause, updatedAt = :now ADD revision :one',
      ExpressionAttributeNames: { '#format': 'format' },
      ExpressionAttributeValues: {
        ':format': FORMAT,
        ':id': groupId,
        ':cause': cause,
        ':now': now,
        ':one': 1,
      },
    },
  };
}

export function putMember(table: Table, groupId: string, member: Member): TransactItem {
  return {
    Put: { TableName: table.name, Item: { ...memberKey(groupId, member), format: FORMAT, ...member } },
  };
}
