import * as z from 'zod';
import { causeSchema } from './alert.ts';
import { instanceSchema } from './instance.ts';
import { knowledgeSchema } from './knowledge.ts';
import { assessmentSchema } from './status.ts';

/** Something that a check has found, for as long as it lasts. */
export const findingSchema = z.object({
  /** Absent from findings that an older release wrote. */
  check: z.string().optional(),
  cause: causeSchema,
  /** When this cause was first seen. Grace periods count from here. */
  since: z.number(),
  inherited: z.boolean().optional(),
  /** Set while it is being alerted on. */
  alert: z.object({ groupId: z.string(), joinedAt: z.number() }).optional(),
  /** Why it is not. */
  quiet: z.enum(['grace', 'accepted', 'snoozed', 'owned', 'refreshing', 'remedy']).optional(),
  /** Who accepted or snoozed it, and when. */
  decision: z.object({ by: z.string(), at: z.number() }).optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** All that the deployment knows of one instance. */
export const rowSchema = z.object({
  /** Raised by every write, which is conditional on it. */
  version: z.number(),
  instance: instanceSchema,
  knowledge: knowledgeSchema,
  assessment: assessmentSchema,
  /** The findings behind `assessment`. Format 1 allows no other key here, so use `findingsOf` for all of them. */
  findings: z.partialRecord(z.enum(['drift', 'unknown', 'publicIp']), findingSchema),
  /** Stored in the row's companion item. */
  otherFindings: z.array(findingSchema).optional(),
  /** The ids of up to two consecutive sweeps that found it `unknown`. */
  unknownSweeps: z.array(z.string()).optional(),
  /** Its Auto Scaling group is replacing members. */
  refreshing: z.boolean().optional(),
  /** Only older releases set this, so that they alert on a released public IP only once. */
  publicIpNoted: z.boolean().optional(),
  /** Quiets the instance, but for a new edit or failure. A critical finding is never snoozed. */
  snoozed: z.object({ by: z.string(), until: z.number(), fingerprint: z.string() }).optional(),
  /** Held by the one remedy that may touch the instance. Its intermediate states raise no alert. */
  lease: z.object({ approvalId: z.string(), until: z.number() }).optional(),
  ended: z.object({ at: z.number(), as: z.enum(['terminated', 'excluded']) }).optional(),
});
export type Row = z.infer<typeof rowSchema>;

export function isLeased(row: Pick<Row, 'lease'>, now: number): boolean {
  return row.lease !== undefined && row.lease.until > now;
}

/** Every finding of an instance, whichever check it is from. */
export function findingsOf({
  findings,
  otherFindings = [],
}: Pick<Row, 'findings' | 'otherFindings'>): Finding[] {
  return [...Object.values(findings).filter((finding) => finding !== undefined), ...otherFindings];
}

export const isOpenCritical = ({ cause, quiet }: Finding): boolean =>
  cause.critical === true && quiet !== 'accepted';

/** True while an edit that executes at boot waits for a person to accept it, whatever the row's status is. */
export function hasOpenCriticalEdit(row: Row): boolean {
  return findingsOf(row).some((finding) => finding.cause.edit !== undefined && isOpenCritical(finding));
}
