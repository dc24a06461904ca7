import * as z from 'zod';
import { writeSchema } from './actor.ts';

export const hashSchema = z.string().regex(/^[0-9a-f]{64}$/);

/** What stands in the way when Terraform is to replace an instance. */
export const replacementSchema = z.object({
  preventsDestroy: z.boolean().optional(),
  hasTerminationProtection: z.boolean().optional(),
  /** The launch template, in the same code, that gives it its user data. */
  template: z.object({ address: z.string(), ignoresUserData: z.boolean() }).optional(),
});
export type Replacement = z.infer<typeof replacementSchema>;

/** One version of a source. Its bytes are in the content store under `hash`. */
export const desiredSchema = z.object({
  /** As in the tag (`web`, `s3://…`, `ssm:…`, `launch-template:…`), or `group:NAME`, `terraform:…`, `baseline`, `file:PATH`. */
  source: z.string(),
  /** Format 1 allows no other value, so a binding is `s3`. With no tag, that release calls it `unknown` and leaves it alone. */
  kind: z.enum(['published', 's3', 'ssm', 'launch-template', 'group', 'baseline', 'file']),
  version: z.string(),
  hash: hashSchema,
  publishedAt: z.number().optional(),
  publishedBy: z.string().optional(),
  release: z.string().optional(),
  /** The Terraform resource address. */
  address: z.string().optional(),
  /** Where `address` is. Format 1 erases this, and the next check puts it back. */
  terraform: replacementSchema
    .extend({ workspace: z.string(), folder: z.string().optional(), applyCommand: z.string().optional() })
    .optional(),
  /** For a template or a group: the template whose numbered `version` this is. */
  templateId: z.string().optional(),
});
export type Desired = z.infer<typeof desiredSchema>;

/** What the guest last attempted, and how we know. */
export const ranSchema = z.object({
  evidence: z.enum([
    'receipt',
    'every-boot',
    'before-change',
    'first-boot',
    'version-at-boot',
    // These two have no hash: all they show is that something older than today's content ran.
    'cloudtrail',
    'newer-than-boot',
    // Earlier evidence was on a disk that is gone. `at` is when we first saw the new one running.
    'new-root-volume',
  ]),
  hash: hashSchema.optional(),
  at: z.number().optional(),
  rootVolumeId: z.string().optional(),
  exitCode: z.number().optional(),
  commandId: z.string().optional(),
});
export type Ran = z.infer<typeof ranSchema>;

/** Our latest try at running a desired version. */
export const attemptSchema = z.object({
  approvalId: z.string(),
  hash: hashSchema,
  /** `not-started`: certainly nothing executed. `unknown`: it may have. */
  outcome: z.enum(['started', 'succeeded', 'failed', 'not-started', 'unknown']),
  at: z.number(),
  /** Still `started` by then, its outcome counts as not known. */
  deadline: z.number(),
  commandId: z.string().optional(),
  exitCode: z.number().optional(),
  /** Why it failed, in our own words. Never the guest's output. */
  reason: z.string().optional(),
});
export type Attempt = z.infer<typeof attemptSchema>;

/** What we know of one subject: the user data, or the script that a thin bootstrap fetches. */
export const trackSchema = z.object({
  /** The last version that resolved. */
  desired: desiredSchema.optional(),
  /** Why desired cannot be resolved now. `why` leaves the source out, so that like failures group. */
  problem: z.object({ source: z.string(), why: z.string() }).optional(),
  /** The source was taken away, and nobody has accepted that yet. */
  sourceLost: z.boolean().optional(),
  /** The objects, parameters, templates and groups whose change moves desired. */
  watches: z.array(z.string()),
  /** Whether each content, by hash, is equivalent to desired. Kept, so that it is not compared at every look. */
  matches: z.record(z.string(), z.boolean()),
  /** The version of the comparison rules behind any `true` in `matches`. */
  comparisonVersion: z.number().optional(),
  ran: ranSchema.optional(),
  attempt: attemptSchema.optional(),
  /** Dropped when either side changes. */
  accepted: z
    .object({ by: z.string(), at: z.number(), stored: z.string().optional(), desired: z.string().optional() })
    .optional(),
});
export type Track = z.infer<typeof trackSchema>;

/** A change of the stored user data after launch. */
export const changeSchema = z.object({
  /** Absent when it happened before we first looked. */
  from: hashSchema.optional(),
  to: hashSchema,
  seenAt: z.number(),
  /** The new content executes at the next boot. */
  critical: z.boolean(),
  /** The source that the instance had at the time asked for it. If not, it is an edit. Absent until judged. */
  wanted: z.boolean().optional(),
  accepted: z.boolean().optional(),
  write: writeSchema.optional(),
});
export type Change = z.infer<typeof changeSchema>;

export const knownWriteSchema = writeSchema.extend({
  /** Our first read that can be relied on to show this write. */
  lookedAt: z.number().optional(),
  accepted: z.boolean().optional(),
});
export type KnownWrite = z.infer<typeof knownWriteSchema>;

export const storedSchema = z.object({
  hash: hashSchema,
  timing: z.enum(['never', 'once', 'every-boot', 'mixed']),
  /** The read stays good for as long as the instance runs with this LaunchTime. */
  trustedLaunchTime: z.number().optional(),
});
export type Stored = z.infer<typeof storedSchema>;

/** Whether some of the content executes, or may, at the next boot. */
export const executesAtBoot = ({ timing }: Stored): boolean => timing === 'every-boot' || timing === 'mixed';

/** Everything that a status follows from. Hashes only, never content. */
export const knowledgeSchema = z.object({
  stored: storedSchema.optional(),
  /** Why the last read failed. */
  readProblem: z.string().optional(),
  /** The first successful read. */
  firstSeenAt: z.number().optional(),
  /** Changes and writes before this have been forgotten. */
  forgottenBefore: z.number().optional(),
  /** Only a baseline from first boot, or one that a person accepted, may be restored. */
  baseline: z
    .object({ hash: hashSchema, at: z.number(), proof: z.enum(['first-boot', 'accepted', 'first-seen']) })
    .optional(),
  changes: z.array(changeSchema),
  writes: z.array(knownWriteSchema),
  userData: trackSchema,
  script: trackSchema.optional(),
  /** Each check's own facts, by its name. Stored in the row's companion item. */
  facts: z.record(z.string(), z.unknown()).optional(),
});
export type Knowledge = z.infer<typeof knowledgeSchema>;

export const subjectSchema = z.enum(['userData', 'script']);
export type Subject = z.infer<typeof subjectSchema>;

export const emptyTrack = (): Track => ({ watches: [], matches: {} });

export const noKnowledge = (): Knowledge => ({ changes: [], writes: [], userData: emptyTrack() });

/** Identical or provably equivalent to desired. */
export function isDesired({ desired, matches }: Track, hash: string | undefined): boolean {
  return hash !== undefined && (hash === desired?.hash || matches[hash] === true);
}

export function trackOf(knowledge: Knowledge, subject: Subject): Track {
  return knowledge[subject] ?? emptyTrack();
}

/** False for an instance that is watched only against its baseline, or whose source cannot be read. */
export function isComparedWithCode({ userData, script, readProblem }: Knowledge): boolean {
  const isCompared = ({ desired, problem, sourceLost }: Track): boolean =>
    desired !== undefined && desired.kind !== 'baseline' && !problem && !sourceLost;
  return !readProblem && (isCompared(userData) || isCompared(script ?? emptyTrack()));
}

/** The source of an instance that `publish --terraform` has bound is `terraform:SET:ADDRESS`. No tag can name one. */
export const BOUND_PREFIX = 'terraform:';

export const boundSource = (setName: string, address: string): string =>
  `${BOUND_PREFIX}${setName}:${address}`;

export const isBoundSource = (source: string | undefined): boolean =>
  source?.startsWith(BOUND_PREFIX) === true;

/** The name of the set of bindings that a source is in. Undefined for any other source. */
export const setOfSource = (source: string | undefined): string | undefined =>
  isBoundSource(source) ? source?.split(':')[1] : undefined;

/** The bound source that a track follows or has lost, whether or not it could ever be read. */
export const boundSourceOf = ({ problem, desired }: Track): string | undefined =>
  [problem?.source, desired?.source].find(isBoundSource);

/** True if `name` is the source itself, or the whole set of bindings that it is in. */
export const namesSource = (name: string, source: string): boolean =>
  name === source || (isBoundSource(source) && name === BOUND_PREFIX + setOfSource(source));
