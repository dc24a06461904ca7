// The publisher's side of the bindings. It needs no right but to `desired/` in the bucket.
import { DeleteObjectCommand, PutObjectCommand } from '@aws-sdk/client-s3';
import { isEqual, omit, uniqBy } from 'es-toolkit';
import pMap from 'p-map';
import pRetry from 'p-retry';
import { s3 } from '../aws/s3.ts';
import type { Deployment } from '../model/deployment.ts';
import { errorName, UserError } from '../model/errors.ts';
import { INSTANCE_ID } from '../model/instance.ts';
import { BOUND_PREFIX } from '../model/knowledge.ts';
import { counted } from '../model/plural.ts';
import { sha256 } from '../userdata/hash.ts';
import {
  type Bucket,
  boundContentKey,
  readSet,
  readSets,
  SETS_PREFIX,
  type StateSet,
  type WholeSet,
  wholeSetSchema,
} from './binding-sets.ts';
import { type BindRequest, type Claim, draftSet, rivalOf } from './draft-set.ts';

export type { BindRequest, Claim };

export interface BindResult {
  /** Such as `terraform:envs/prod/default`. An instance's source is this, a colon and its address. */
  source: string;
  /** False when everything was as asked already. */
  written: boolean;
  /** Of the instances in `changed`. */
  release?: string | undefined;
  /** The ids of the instances that have a new desired version. */
  changed: string[];
  /** The ids of those that have lost their binding. */
  dropped: string[];
  /** The ids of those that another state had. */
  takenOver: string[];
}

const CONCURRENCY = 16;
const RETRIES = 5;

/** Another publisher got in between a read and a write. */
class Overtaken extends UserError {
  constructor() {
    super('Other runs kept publishing at the same time. Run this again.');
  }
}

/** S3's answers to a condition that no longer holds. The last means that the set was deleted meanwhile. */
const CONFLICTS = ['PreconditionFailed', 'ConditionalRequestConflict', 'NoSuchKey'];

/** Replaces the version with this ETag, or creates the set, and returns the new ETag. A set with nothing in it is deleted. */
async function writeSet(bucket: Bucket, name: string, etag: string | undefined, body: WholeSet | undefined) {
  const object = { Bucket: bucket.name, Key: SETS_PREFIX + name, IfMatch: etag };
  try {
    if (!body || isEmpty(body)) {
      await bucket.client.send(new DeleteObjectCommand(object));
      return undefined;
    }
    const input = { ...object, Body: JSON.stringify(body), IfNoneMatch: etag ? undefined : '*' };
    return (await bucket.client.send(new PutObjectCommand(input))).ETag;
  } catch (error) {
    if (!CONFLICTS.includes(errorName(error))) throw error;
    // The SDK repeats a write whose answer was lost, and the repeat then conflicts with the write itself.
    const current = await readSet(bucket, name, wholeSetSchema).catch(() => undefined);
    if (current && body && isEqual(current.body, asStored(body))) return current.etag;
    throw new Overtaken();
  }
}

/** JSON has no `undefined`. */
const asStored = (value: object): unknown => JSON.parse(JSON.stringify(value));

const isEmpty = ({ bindings, sensitiveGroups }: WholeSet): boolean =>
  Object.keys(bindings).length === 0 && sensitiveGroups.length === 0;

async function readAll(bucket: Bucket, known?: StateSet[]): Promise<StateSet[]> {
  const { sets, failures } = await readSets(bucket, wholeSetSchema, known);
  // A set that cannot be read may be this state's, or may hold its instances.
  for (const error of failures.values()) throw error;
  return sets;
}

async function saveContents(bucket: Bucket, claims: Claim[]): Promise<void> {
  const contents = claims.flatMap(({ wanted }) =>
    'bytes' in wanted ? { Key: boundContentKey(sha256(wanted.bytes)), Body: wanted.bytes } : [],
  );
  await pMap(
    uniqBy(contents, ({ Key }) => Key),
    (content) => bucket.client.send(new PutObjectCommand({ Bucket: bucket.name, ...content })),
    { concurrency: CONCURRENCY },
  );
}

/** Removes the claims that `own` outranks. They would come back into force when it lets an instance go. */
async function removeOutranked(bucket: Bucket, own: WholeSet | undefined, others: StateSet[]): Promise<void> {
  for (const { name, etag, body } of others) {
    const outranked = Object.entries(body.bindings).flatMap(([id, { rank }]) =>
      rank < (own?.bindings[id]?.rank ?? 0) ? id : [],
    );
    if (outranked.length === 0) continue;
    await writeSet(bucket, name, etag, { ...body, bindings: omit(body.bindings, outranked) });
  }
}

function refuseTakeover(takenOver: Claim[], own: StateSet | undefined, others: StateSet[]): void {
  const [example] = takenOver;
  if (!example) return;
  const holder = rivalOf(example.instanceId, own?.body, others)?.name;
  throw new UserError(
    `Nothing was published. Another state, ${BOUND_PREFIX}${holder}, has bound ${counted(takenOver.length, 'instance')} of this one, such as ${example.address} (${example.instanceId}). If this state has taken over, pass --force.`,
  );
}

/**
 * What a set says, as opposed to how this run reached the folder, which alone is no reason to write. A folder that
 * has moved in its repository is one, since advice names it.
 */
function substanceOf(body: WholeSet | undefined, { isInRepository }: BindRequest): unknown {
  if (!body || isEmpty(body)) return undefined;
  return asStored(omit(body, isInRepository ? ['applyCommand'] : ['folder', 'applyCommand']));
}

/** One try. `written` is called with each result that reaches the bucket, since a later try then finds nothing to do. */
async function tryToBind(
  bucket: Bucket,
  request: BindRequest,
  now: number,
  written: (result: BindResult | undefined) => void,
): Promise<BindResult> {
  const before = await readAll(bucket);
  const own = before.find(({ body }) => body.state === request.state);
  const others = before.filter((set) => set !== own);
  const { name, body, changed, takenOver, dropped, release } = draftSet(request, own, others, now);
  if (!request.force) refuseTakeover(takenOver, own, others);
  const idsOf = (claims: Claim[]) => claims.map(({ instanceId }) => instanceId);
  const result = {
    source: BOUND_PREFIX + name,
    written: !isEqual(substanceOf(body, request), substanceOf(own?.body, request)),
    release: changed.length > 0 ? release : undefined,
    changed: idsOf(changed),
    dropped,
    takenOver: idsOf(takenOver),
  };

  // This finishes a takeover that died between its two writes.
  await removeOutranked(bucket, own?.body, others);
  if (!result.written) return result;
  // Content first, so that no binding names a hash that the bucket lacks. The one write of the set then publishes all.
  await saveContents(bucket, changed);
  const etag = await writeSet(bucket, name, own?.etag, body);
  written(result);

  // No condition spans two objects. Of two states that claim an instance at once, at least the later sees the other here.
  const rivals = (await readAll(bucket, others)).filter((set) => set.name !== name);
  const isContested = ({ instanceId }: Claim) =>
    body.bindings[instanceId]?.boundAt === now && rivalOf(instanceId, body, rivals) !== undefined;
  if (changed.some(isContested)) {
    await writeSet(bucket, name, etag, own?.body);
    written(undefined);
    throw new Overtaken();
  }
  await removeOutranked(bucket, body, rivals);
  return result;
}

/** Makes a state's bindings those of the request. Asking for the same again writes nothing. */
export async function bindInstances(
  deployment: Deployment,
  request: BindRequest,
  { client = s3(deployment), now = Date.now }: { client?: Bucket['client']; now?: () => number } = {},
): Promise<BindResult> {
  const bad = request.claims.find(({ instanceId }) => !INSTANCE_ID.test(instanceId));
  if (bad) throw new UserError(`The state gives ${bad.address} no instance id. Apply, and publish again.`);
  const bucket = { name: deployment.bucket, client };
  let published: BindResult | undefined;
  const remember = (result: BindResult | undefined) => {
    published = result;
  };
  const last = await pRetry(() => tryToBind(bucket, request, now(), remember), {
    retries: RETRIES,
    minTimeout: 100,
    randomize: true,
    shouldRetry: ({ error }) => error instanceof Overtaken,
  });
  return published ?? last;
}
