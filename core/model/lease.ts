import { isLeased, type Row } from './row.ts';

export function isLeasedToOther(row: Row, approvalId: string, now = Date.now()): boolean {
  return isLeased(row, now) && row.lease?.approvalId !== approvalId;
}
