import * as z from 'zod';
import { instanceRefSchema, instanceSchema } from './instance.ts';
import { attemptSchema } from './knowledge.ts';
import { targetSchema } from './remedy.ts';
import { MINUTE } from './time.ts';

export const jobVerdictSchema = z.object({
  result: z.enum(['done', 'skipped', 'failed']),
  /** A plain sentence in our own words. Never content, nor the guest's output. */
  why: z.string(),
  /** Skipped because its source has a newer version. */
  superseded: z.boolean().optional(),
  /** Skipped because its version failed, or was halted or cancelled, under another approval. */
  calledOff: z.boolean().optional(),
});
export type JobVerdict = z.infer<typeof jobVerdictSchema>;

export const runResultSchema = z.object({
  outcome: attemptSchema.shape.outcome.exclude(['started']),
  exitCode: z.number().optional(),
  why: z.string(),
});
export type RunResult = z.infer<typeof runResultSchema>;

/** What a refresh has seen of its new members' boots. All lists hold instance ids. */
export const bootWatchSchema = z.object({
  mustSucceed: z.boolean(),
  /** Members from before the refresh that it does not replace. */
  kept: z.array(z.string()),
  /** The first new members, and when they must have booted. */
  canary: z.object({ ids: z.array(z.string()), dueAt: z.number() }).optional(),
  booting: z.array(z.string()),
  succeeded: z.array(z.string()),
});
export type BootWatch = z.infer<typeof bootWatchSchema>;

/** The work on one target of one approval. */
export const jobSchema = z.object({
  approvalId: z.string(),
  /** The target's place in the manifest. */
  index: z.number(),
  version: z.number(),
  target: targetSchema,
  /**
   * `ready`, `checking`, the remedy's own phases, `closing` and `closed`. A phase is saved before its effect, so
   * whoever resumes the job knows what may already have happened.
   */
  phase: z.string(),
  /** When the phase began. */
  since: z.number(),
  /** Since when every try at the phase has thrown. */
  failingSince: z.number().optional(),
  /** May be known before the job can close: an instance is started again whatever went wrong. */
  verdict: jobVerdictSchema.optional(),
  /** The LaunchTime before our stop. */
  launchTime: z.number().optional(),
  wroteAt: z.number().optional(),
  /** The attempt that ours replaces. It is put back if ours never starts. */
  earlierAttempt: attemptSchema.optional(),
  platform: instanceSchema.shape.platform.optional(),
  sentAt: z.number().optional(),
  commandId: z.string().optional(),
  runResult: runResultSchema.optional(),
  refresh: z
    .object({
      /** The group's latest refresh before ours. */
      previousId: z.string().optional(),
      id: z.string().optional(),
      /** The template version that the group launched when we began. */
      launched: z.string(),
      /** `$Latest` or `$Default`, which a refresh to a numbered version overwrites. */
      alias: z.string().optional(),
      /** The members that it replaces. */
      members: z.array(z.string()).optional(),
      /** The template's `ImageId`, unless the group overrides it. */
      imageSetting: z.string().optional(),
      /** AWS allows a rollback, and it would lead to another version. */
      canRollBack: z.boolean().optional(),
      boots: bootWatchSchema.optional(),
    })
    .optional(),
});
export type Job = z.infer<typeof jobSchema>;

/** How long `store` leaves a stopped instance alone, so as not to land inside someone's stop, modify, start. */
export const STORE_AFTER_STOP = 10 * MINUTE;

/** A write that waits for the instance's next stop. An instance has at most one. */
export const pendingStoreSchema = z.object({
  approvalId: z.string(),
  version: z.number(),
  target: targetSchema,
  validUntil: z.number(),
  /** For a stop whose time EC2 does not give. */
  seenStopped: z.object({ at: z.number(), launchTime: z.number() }).optional(),
  wroteAt: z.number().optional(),
  tries: z.number(),
});
export type PendingStore = z.infer<typeof pendingStoreSchema>;

/** Saved before we stop an instance, and deleted only when it has been seen running again. */
export const owedStartSchema = instanceRefSchema.extend({
  approvalId: z.string(),
  stoppedAt: z.number(),
  dueAt: z.number(),
});
export type OwedStart = z.infer<typeof owedStartSchema>;

/** Twice the longest wait between an execution's turns. Two executions at once would be harmless, only wasteful. */
export const EXECUTION_SILENCE = 10 * MINUTE;

/** The durable execution that drives an approval. A long rollout takes several, one after the other. */
export const executionSchema = z.object({
  approvalId: z.string(),
  version: z.number(),
  /** The execution's number, from 1. */
  leg: z.number(),
  /** The place in the manifest at which the execution began. */
  firstTarget: z.number(),
  /** `invited`: Lambda has been asked to start it, or is about to be. `released`: it has ended. */
  state: z.enum(['invited', 'working', 'released']),
  /** If it has taken no turn by then, it is taken for dead. */
  aliveUntil: z.number(),
});
export type Execution = z.infer<typeof executionSchema>;

/**
 * What the remediate function is invoked with: a rollout's execution (`leg` is its number), or overdue work
 * (`chores`). The names are format 1's, because during a deployment either release may invoke the other.
 */
export const workSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('rollout'), approvalId: z.string(), leg: z.number() }),
  z.object({ kind: z.literal('chores') }),
]);
export type Work = z.infer<typeof workSchema>;
