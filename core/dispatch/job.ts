import { createHash } from 'node:crypto';
import type { Delivery, DestinationName, Memo } from '../model/delivery.ts';

/**
 * Brings one destination up to date. Whatever it writes to `memo` is saved even if it then throws, so a
 * retry repeats nothing. It may return a time, to be called again then.
 */
export type Send = (memo: Memo) => Promise<number | undefined> | Promise<void>;

/** Something that destinations must be kept up to date with: an alert, an approval or a notice. */
export interface Job {
  /** As it was before anything else was read, so that taking its lease proves the rest is not stale. */
  delivery: Delivery;
  /** Differs whenever there may be something new to say. */
  stamp: string;
  /** The least time between two sends to one destination. */
  pace: number;
  destinations: Partial<Record<DestinationName, Send>>;
  /** When its delivery record may be forgotten, in epoch seconds. */
  expiresAt?: number;
  /** Runs once every destination has the current stamp. */
  onDelivered?: (delivery: Delivery) => Promise<void>;
}

export const groupDeliveryId = (groupId: string): string => `group#${groupId}`;
export const approvalDeliveryId = (approvalId: string): string => `approval#${approvalId}`;

/** Short enough for a stamp or a memo. */
export function fingerprint(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);
}
