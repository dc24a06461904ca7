import * as z from 'zod';
import { causeSchema } from './group.ts';
import { instanceSchema } from './instance.ts';
import { knowledgeSchema } from './knowledge.ts';
import { assessmentSchema } from './status.ts';

export const findingSchema = z.object({
  cause: causeSchema,
  /** When this cause was first seen. Grace periods count from here. */
  since: z.number(),
  inherited: z.boolean().optional(),
  /** Set while it is being alerted on. */
  alert: z.object({ groupId: z.string(), joinedAt: z.number() }).optional(),
  /** Why it is not. */
  quiet: z.enum(['grace', 'accepted', 'snoozed', 'owned', 'refreshing', 'remedy']).optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** `unknown` never closes a finding of drift, so an instance can have several at once. */
export const FINDING_SLOTS = ['drift', 'unknown', 'publicIp'] as const;
export type FindingSlot = (typeof FINDING_SLOTS)[number];

/** All that the deployment knows of one instance. */
export const rowSchema = z.object({
  /** Raised by every write, which is conditional on it. */
  version: z.number(),
  instance: instanceSchema,
  knowledge: knowledgeSchema,
  assessment: assessmentSchema,
  findings: z.partialRecord(z.enum(FINDING_SLOTS), findingSchema),
  /** The sweeps, two at most, that have found it `unknown` in a row. */
  unknownSweeps: z.array(z.string()).optional(),
  /** Its Auto Scaling group is replacing members. */
  refreshing: z.boolean().optional(),
  publicIpNoted: z.boolean().optional(),
  snoozed: z.object({ by: z.string(), until: z.number(), fingerprint: z.string() }).optional(),
  /** Held by the one remedy that may touch the instance. Its intermediate states raise no alert. */
  lease: z.object({ approvalId: z.string(), until: z.number() }).optional(),
  ended: z.object({ at: z.number(), as: z.enum(['terminated', 'excluded']) }).optional(),
});
export type Row = z.infer<typeof rowSchema>;

export function isLeased(row: Pick<Row, 'lease'>, now: number): boolean {
  return row.lease !== undefined && row.lease.until > now;
}

/** True while an edit that executes at boot waits for a person to accept it, whatever the row's status is. */
export function hasOpenCriticalEdit({ findings: { drift }, assessment }: Row): boolean {
  return drift?.cause.critical === true && !assessment.accepted;
}
