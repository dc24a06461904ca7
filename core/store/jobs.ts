import { type Execution, executionSchema, type Job, jobSchema } from '../model/job.ts';
import { DAY, epochSeconds } from '../model/time.ts';
import { getItem, type Key, putVersioned, query, type Table, type TransactItem } from './table.ts';

const KEPT = 120 * DAY;

const partition = (approvalId: string): string => `REMEDY#JOBS#${approvalId}`;
const position = (index: number): string => String(index).padStart(5, '0');

/** The jobs that exist for the targets from `from` up to, not including, `to`. */
export async function listJobs(
  table: Table,
  approvalId: string,
  { from, to }: { from: number; to: number },
): Promise<Job[]> {
  if (to <= from) return [];
  const input = {
    KeyConditionExpression: 'pk = :pk AND sk BETWEEN :first AND :last',
    ExpressionAttributeValues: {
      ':pk': partition(approvalId),
      ':first': position(from),
      ':last': position(to - 1),
    },
    ConsistentRead: true,
  };
  return query(table, input, jobSchema);
}

export function putJob(table: Table, job: Job): TransactItem {
  const key = { pk: partition(job.approvalId), sk: position(job.index) };
  const item = { ...key, ...job, expiresAt: epochSeconds(job.since + KEPT) };
  return putVersioned(table, item);
}

const executionKey = (approvalId: string): Key => ({ pk: 'REMEDY#RUNNERS', sk: approvalId });

export function readExecution(table: Table, approvalId: string): Promise<Execution | undefined> {
  return getItem(table, executionKey(approvalId), executionSchema);
}

export function putExecution(table: Table, execution: Execution): TransactItem {
  const item = {
    ...executionKey(execution.approvalId),
    ...execution,
    expiresAt: epochSeconds(execution.aliveUntil + KEPT),
  };
  return putVersioned(table, item);
}
