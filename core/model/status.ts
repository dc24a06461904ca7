import * as z from 'zod';
import { actorSchema } from './actor.ts';
import { hashSchema, subjectSchema } from './knowledge.ts';

/** In the order in which they are decided: the first that fits wins. */
export const STATUSES = [
  'unknown',
  'unmanaged',
  'modified',
  'failed',
  'patched',
  'outdated',
  'not-run',
  'in-sync',
] as const;
export const statusSchema = z.enum(STATUSES);
export type Status = z.infer<typeof statusSchema>;

/** The statuses that open a finding. */
export const driftStatusSchema = statusSchema.extract(['modified', 'failed', 'outdated', 'not-run']);
export type DriftStatus = z.infer<typeof driftStatusSchema>;

export function isDrift(status: Status): status is DriftStatus {
  return driftStatusSchema.safeParse(status).success;
}

/** The verdict that gives an instance its one status, chosen from those of all checks. */
export const assessmentSchema = z.object({
  status: statusSchema,
  subject: subjectSchema,
  /** One or two plain sentences. May quote a source's name, which is users' text. */
  reason: z.string(),
  /** A `modified` whose content executes, or may have executed, at boot. It stays open until accepted. */
  critical: z.boolean(),
  accepted: z.boolean(),
  /** The change to the instance that is behind the status. No hash: it was overwritten before we looked. */
  change: z.object({ at: z.number(), actor: actorSchema.optional(), hash: hashSchema.optional() }).optional(),
  /** Differs whenever a person would be deciding on something else. */
  fingerprint: z.string(),
});
export type Assessment = z.infer<typeof assessmentSchema>;
