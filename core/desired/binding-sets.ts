// A binding gives one instance, by its id, the user data that Terraform code renders for it. `publish --terraform`
// keeps one set of bindings for each state and workspace, as an object in the deployment's bucket.
import { GetObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import pMap from 'p-map';
import * as z from 'zod';
import type { s3 } from '../aws/s3.ts';
import { BUCKET_PREFIXES } from '../model/deployment.ts';
import { errorName, UserError } from '../model/errors.ts';
import { hashSchema, replacementSchema } from '../model/knowledge.ts';

/** Under `desired/`, which the publisher's rights and the bucket's events cover. No published name starts with a dot. */
export const BINDINGS_PREFIX = `${BUCKET_PREFIXES.desired}.terraform/`;
export const SETS_PREFIX = `${BINDINGS_PREFIX}states/`;
export const boundContentKey = (hash: string): string => `${BINDINGS_PREFIX}content/${hash}`;

const CONCURRENCY = 8;
const MAX_LISTINGS = 3;

const bindingSchema = replacementSchema.extend({
  address: z.string(),
  region: z.string().optional(),
  /** Of the user data. In its place there may be a template version that EC2 holds, or why the code cannot say. */
  hash: hashSchema.optional(),
  launchTemplate: z.object({ templateId: z.string(), version: z.string() }).optional(),
  problem: z.string().optional(),
  /** Stays set once any version was sensitive. */
  sensitive: z.boolean().optional(),
  /** Counts this binding's versions. */
  version: z.number(),
  release: z.string(),
  publishedAt: z.number(),
  publishedBy: z.string(),
  /** When this state took the instance. */
  boundAt: z.number(),
  /** Raised by each takeover. If two sets have the instance, the higher rank holds, whatever their clocks said. */
  rank: z.number(),
});
export type Binding = z.infer<typeof bindingSchema>;

/** What every check needs of a set. A warm function keeps this in memory. */
export const setSchema = z.object({
  folder: z.string(),
  workspace: z.string(),
  applyCommand: z.string(),
  /** By instance id. */
  bindings: z.record(z.string(), bindingSchema),
  /** Auto Scaling groups follow their templates and are not bound, but their user data may be sensitive too. */
  sensitiveGroups: z.array(z.string()),
});

/** A set as it is stored, with any fields that a newer release has added. */
export const wholeSetSchema = setSchema.loose().extend({
  /** Tells the state and workspace from every other. */
  state: z.string(),
  bindings: z.record(
    z.string(),
    bindingSchema.loose().extend({
      /** Its earlier user data, newest first, which tells an apply from an edit. */
      earlier: z.array(z.object({ hash: hashSchema, at: z.number() })),
    }),
  ),
  /** The addresses that were ever sensitive. A replacement may have been launched with such a version. */
  sensitiveAddresses: z.array(z.string()),
});
export type WholeSet = z.infer<typeof wholeSetSchema>;

export interface Bucket {
  name: string;
  client: ReturnType<typeof s3>;
}

export interface Listed {
  /** The key without its prefix. */
  name: string;
  etag: string;
}

export type StoredSet<Body> = Listed & { body: Body };

/** One state's set, as a publisher reads it. */
export type StateSet = StoredSet<WholeSet>;

export async function listObjects(bucket: Bucket, Prefix: string, StartAfter?: string): Promise<Listed[]> {
  const objects: Listed[] = [];
  let ContinuationToken: string | undefined;
  do {
    const { Contents = [], NextContinuationToken } = await bucket.client.send(
      new ListObjectsV2Command({ Bucket: bucket.name, Prefix, StartAfter, ContinuationToken }),
    );
    objects.push(
      ...Contents.map(({ Key = '', ETag = '' }) => ({ name: Key.slice(Prefix.length), etag: ETag })),
    );
    ContinuationToken = NextContinuationToken;
  } while (ContinuationToken);
  return objects;
}

export async function readSet<Body>(
  bucket: Bucket,
  name: string,
  schema: z.ZodType<Body>,
): Promise<StoredSet<Body>> {
  const Key = SETS_PREFIX + name;
  const { Body, ETag = '' } = await bucket.client.send(new GetObjectCommand({ Bucket: bucket.name, Key }));
  const text = (await Body?.transformToString()) ?? '';
  try {
    return { name, etag: ETag, body: schema.parse(JSON.parse(text)) };
  } catch {
    throw new UserError(
      `s3://${bucket.name}/${Key} is not a set of bindings. Delete it, and run "publish --terraform" again.`,
    );
  }
}

export interface Sets<Body> {
  sets: StoredSet<Body>[];
  /** The errors of the sets that could not be read, by name. */
  failures: Map<string, unknown>;
}

/** Reads every set, but for those in `known` that have not changed. */
export async function readSets<Body>(
  bucket: Bucket,
  schema: z.ZodType<Body>,
  known: StoredSet<Body>[] = [],
  listingsLeft = MAX_LISTINGS,
): Promise<Sets<Body>> {
  const failures = new Map<string, unknown>();
  let hasMoved = false;
  const read = async ({ name, etag }: Listed): Promise<StoredSet<Body>[]> => {
    try {
      const set =
        known.find((each) => each.name === name && each.etag === etag) ??
        (await readSet(bucket, name, schema));
      hasMoved ||= set.etag !== etag;
      return [set];
    } catch (error) {
      if (errorName(error) === 'NoSuchKey') hasMoved = true;
      else failures.set(name, error);
      return [];
    }
  };
  const sets = (
    await pMap(await listObjects(bucket, SETS_PREFIX), read, { concurrency: CONCURRENCY })
  ).flat();
  // A takeover writes two sets. Seeing only the second write would make its instances look unbound.
  return hasMoved && listingsLeft > 1 ? readSets(bucket, schema, sets, listingsLeft - 1) : { sets, failures };
}
