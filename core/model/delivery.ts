import { createHash } from 'node:crypto';
import * as z from 'zod';
import { actorSchema } from './actor.ts';
import { leavingReasonSchema } from './alert.ts';
import { instanceRefSchema } from './instance.ts';
import { desiredSchema, hashSchema, subjectSchema } from './knowledge.ts';

/** Where a Slack message is. */
export const postedSchema = z.object({
  channel: z.string(),
  ts: z.string(),
  threadTs: z.string().optional(),
});
export type Posted = z.infer<typeof postedSchema>;

/** What an alert says of one of its instances. It is kept, because the row moves on when the finding closes. */
export const evidenceSchema = z.object({
  instance: instanceRefSchema.extend({ name: z.string().optional() }),
  subject: subjectSchema,
  reason: z.string().optional(),
  /** Other instances have other reasons, such as another exit code or source. */
  reasonVaries: z.boolean(),
  desired: desiredSchema.optional(),
  /** For an edit: the hash of what the instance held before it. Absent if it was made before we first looked. */
  before: hashSchema.optional(),
  /** The content to compare with desired or, for an edit, with `before`. */
  actual: z.object({ hash: hashSchema, is: z.enum(['stored', 'edit', 'ran']) }).optional(),
  change: z.object({ at: z.number(), actor: actorSchema.optional() }).optional(),
  /** How many more people made the same change, to the alert's other instances. */
  otherActors: z.number(),
  /** Terraform marks the user data of one of the alert's instances sensitive, so there is no diff. */
  sensitive: z.boolean().optional(),
  /** The alert's other instances would not all show the same diff. */
  varies: z.boolean(),
});
export type Evidence = z.infer<typeof evidenceSchema>;

/** Terminated instances that an alert still counts, but does not list. */
export const prunedSchema = z.object({
  outcomes: z.partialRecord(leavingReasonSchema, z.number()),
  firstJoinedAt: z.number(),
});
export type Pruned = z.infer<typeof prunedSchema>;

/** What a destination remembers between sends. Each uses the fields that it needs. */
export const checkpointSchema = z.object({
  /** The Slack message that is kept up to date. */
  posted: postedSchema.optional(),
  /** A hash of what was last sent, so that it is not sent twice. */
  sent: z.string().optional(),
  /** When to render the message again though nothing has changed: its buttons expire, or a part is missing. */
  staleAt: z.number().optional(),
  /** The open alert as last announced: how many members it had, when the last one joined, and when it was sent. */
  told: z.object({ count: z.number(), through: z.number(), at: z.number() }).optional(),
  /** When the alert last closed. Members that had left by then are no part of it if it opens again. */
  closedThrough: z.number().optional(),
  pruned: prunedSchema.optional(),
  /** The contents whose diff ran out of time, as one hash, and how often it has. */
  slowDiff: z.object({ of: z.string(), tries: z.number() }).optional(),
  /** The milestones of an approval that have been announced. */
  said: z.array(z.string()).optional(),
  /** The Slack reply that asks a person to act, for as long as the approval is in `state`. */
  prompt: z.object({ posted: postedSchema, state: z.string() }).optional(),
  /** Every member had left the alert. */
  isClosed: z.boolean().optional(),
  evidence: evidenceSchema.optional(),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

export const destinationStateSchema = z.object({
  /** The revision of the outbox entry that it last received. */
  delivered: z.string().optional(),
  notBefore: z.number().optional(),
  failing: z.object({ since: z.number(), tries: z.number(), problem: z.string() }).optional(),
  /** Its checkpoint. */
  memo: checkpointSchema,
});
export type DestinationState = z.infer<typeof destinationStateSchema>;

/** The stored name of the destination that sends nothing, and does the outbox's own bookkeeping. */
export const BOOKKEEPING = 'ledger';

/** The four channels, then two destinations inside the service. `rules` offers an alert to auto-remediation. */
export const destinationNameSchema = z.enum(['slack', 'webhook', 'sns', 'events', BOOKKEEPING, 'rules']);
export type DestinationName = z.infer<typeof destinationNameSchema>;

/** How far one alert, approval or notice has got with each destination. */
export const deliverySchema = z.object({
  id: z.string(),
  version: z.number(),
  /** Held by the one invocation that may send. */
  leasedUntil: z.number().optional(),
  destinations: z.partialRecord(destinationNameSchema, destinationStateSchema),
  /** Epoch seconds. */
  expiresAt: z.number().optional(),
});
export type Delivery = z.infer<typeof deliverySchema>;

export const alertDeliveryId = (alertId: string): string => `group#${alertId}`;
export const approvalDeliveryId = (approvalId: string): string => `approval#${approvalId}`;

/** Tells whether a value has changed since it was sent, without storing the value. */
export function shortDigest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);
}
