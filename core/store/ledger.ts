import * as z from 'zod';
import type { Desired } from '../model/knowledge.ts';
import { sha256 } from '../userdata/hash.ts';
import { getItem, listPartition, putVersioned, type Table, type TransactItem } from './table.ts';

export const digest = (...parts: string[]): string => sha256(Buffer.from(JSON.stringify(parts))).slice(0, 24);

const entrySchema = z.object({
  approvalId: z.string(),
  at: z.number(),
  /** The digest of the source's name, and what its content meant. */
  source: z.string(),
  meaning: z.string(),
  image: z.string().optional(),
});
export type LedgerEntry = z.infer<typeof entrySchema>;

const ledgerSchema = z.object({
  /** `content#MEANING`, `image#MEANING#AMI`, or `release#` and the digest of a release's name. */
  about: z.string(),
  rule: z.string(),
  version: z.number(),
  /** By instance id. There are never more than the rule's `maxInstances` has allowed. */
  entries: z.record(z.string(), entrySchema),
  latestApprovalId: z.string().optional(),
});
/** The instances on which one rule has approved one content, or one release. It never expires, or the rule would go again. */
export type Ledger = z.infer<typeof ledgerSchema>;

const partition = (about: string): string => `REMEDY#RULES#${about}`;

/** One for each rule that has acted. */
export function listLedgers(table: Table, about: string): Promise<Ledger[]> {
  return listPartition(table, partition(about), ledgerSchema);
}

export function putLedger(table: Table, ledger: Ledger): TransactItem {
  const item = { pk: partition(ledger.about), sk: ledger.rule, ...ledger };
  return putVersioned(table, item);
}

const versionLedgerSchema = z.object({
  /** Only entries of the latest round count. It was raised when a release's name was used again. */
  round: z.number(),
  /** By instance id. */
  approved: z.record(z.string(), z.object({ versionKey: z.string(), rule: z.string(), round: z.number() })),
  /** Each rule's latest approval, by the rule's name. */
  latest: z.record(z.string(), z.string()),
});
/** What format 1 remembered of all rules, for one release or one version's id. It is only ever read. */
export type VersionLedger = z.infer<typeof versionLedgerSchema>;

export const versionKey = ({ source, version, hash }: Desired): string => digest(source, version, hash);

export function readVersionLedger(table: Table, desired: Desired): Promise<VersionLedger | undefined> {
  const sk = desired.release === undefined ? versionKey(desired) : digest(desired.release);
  return getItem(table, { pk: 'REMEDY#LEDGER', sk }, versionLedgerSchema);
}
