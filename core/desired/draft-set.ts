// Works out a state's next set of bindings from what its code asks for. Pure.
import { intersection, isEqual, union, uniqBy } from 'es-toolkit';
import { nameFromArn } from '../aws/identity.ts';
import type { Replacement } from '../model/knowledge.ts';
import { isoTime } from '../model/time.ts';
import { sha256 } from '../userdata/hash.ts';
import type { Binding, StateSet, WholeSet } from './binding-sets.ts';

/** What the code wants of one instance. */
export interface Claim extends Omit<Replacement, 'template'> {
  instanceId: string;
  region?: string | undefined;
  address: string;
  wanted:
    | { bytes: Uint8Array; sensitive: boolean; template?: Replacement['template'] }
    | { templateId: string; version: string; sensitive: boolean }
    /** The instance is `unknown` with this reason. */
    | { problem: string; sensitive?: boolean | undefined };
}

export interface BindRequest {
  /** The same from any checkout of one state and workspace, and different for any other. */
  state: string;
  /** As a colleague would name it: from the top of the repository. */
  folder: string;
  /** Outside a repository, `folder` depends on where the command was run. */
  isInRepository?: boolean | undefined;
  workspace: string;
  /** For a new set, by default the folder and the workspace. A set keeps its first name, since rules name it. */
  name?: string | undefined;
  /** The shell line that applies this folder and workspace. Alerts show it, so it holds no secret. */
  applyCommand: string;
  /** All of the state's instances. One that is left out loses its binding. */
  claims: Claim[];
  /** The names of the state's Auto Scaling groups. */
  groups?: string[] | undefined;
  /** Those whose user data is sensitive now. One stays so for as long as it is in the state. */
  sensitiveGroups?: string[] | undefined;
  /** Names the instances that change. By default, the set's name and the time. */
  release?: string | undefined;
  /** An ARN. */
  publishedBy: string;
  /** Take the instances that another state has bound. */
  force?: boolean | undefined;
}

type WholeBinding = WholeSet['bindings'][string];

const EARLIER_VERSIONS_KEPT = 10;
const MAX_NAME_LENGTH = 100;

/** Another state's set whose claim on the instance `own` does not outrank. */
export function rivalOf(
  instanceId: string,
  own: WholeSet | undefined,
  others: StateSet[],
): StateSet | undefined {
  const rank = own?.bindings[instanceId]?.rank ?? 0;
  return others.find(({ body }) => (body.bindings[instanceId]?.rank ?? -1) >= rank);
}

/** A name that is safe in a key and in a source, and that no other state has. */
function newName({ name, folder, workspace, state }: BindRequest, others: StateSet[]): string {
  const cleaned = (name ?? `${folder}/${workspace}`).slice(-MAX_NAME_LENGTH).replace(/[^\w./-]+/g, '-');
  const plain = cleaned.split('/').filter((part) => !/^\.*$/.test(part));
  const wanted = plain.join('/') || 'default';
  const isTaken = others.some((set) => set.name === wanted);
  return isTaken ? `${wanted}-${sha256(Buffer.from(state)).slice(0, 8)}` : wanted;
}

function wishOf({ wanted }: Claim): Pick<Binding, 'hash' | 'launchTemplate' | 'problem'> {
  return {
    hash: 'bytes' in wanted ? sha256(wanted.bytes) : undefined,
    launchTemplate:
      'templateId' in wanted ? { templateId: wanted.templateId, version: wanted.version } : undefined,
    problem: 'problem' in wanted ? wanted.problem : undefined,
  };
}

function isUnchanged(claim: Claim, known: WholeBinding | undefined): known is WholeBinding {
  const { hash, launchTemplate, problem } = known ?? {};
  return isEqual(wishOf(claim), { hash, launchTemplate, problem });
}

/** What can change without making a new version. */
function describe({ address, region, wanted, preventsDestroy, hasTerminationProtection }: Claim) {
  return {
    address,
    region,
    preventsDestroy: preventsDestroy || undefined,
    hasTerminationProtection: hasTerminationProtection || undefined,
    template: 'bytes' in wanted ? wanted.template : undefined,
  };
}

function earlierVersions(known: WholeBinding | undefined): WholeBinding['earlier'] {
  const replaced = known?.hash ? [{ hash: known.hash, at: known.publishedAt }] : [];
  return [...replaced, ...(known?.earlier ?? [])].slice(0, EARLIER_VERSIONS_KEPT);
}

export function draftSet(request: BindRequest, own: StateSet | undefined, others: StateSet[], now: number) {
  const { state, folder, workspace, applyCommand } = request;
  // An instance that was imported twice has two addresses, and the first speaks for it.
  const claims = uniqBy(request.claims, ({ instanceId }) => instanceId);
  const name = own?.name ?? newName(request, others);
  const release = request.release ?? `${name}@${isoTime(now).replace(/\.\d+/, '')}`;
  const publication = { release, publishedAt: now, publishedBy: nameFromArn(request.publishedBy) };
  const sensitiveAddresses = union(
    own?.body.sensitiveAddresses ?? [],
    claims.flatMap(({ address, wanted }) => (wanted.sensitive ? address : [])),
  );
  const wasSensitive = new Set(sensitiveAddresses);

  const bindings: WholeSet['bindings'] = {};
  const changed: Claim[] = [];
  const takenOver: Claim[] = [];
  for (const claim of claims) {
    const { instanceId } = claim;
    const existing = [own, ...others].flatMap((set) => set?.body.bindings[instanceId] ?? []);
    const isTakeover = rivalOf(instanceId, own?.body, others) !== undefined;
    const known = isTakeover ? undefined : own?.body.bindings[instanceId];
    const sensitive = wasSensitive.has(claim.address) || existing.some((each) => each.sensitive) || undefined;
    if (isTakeover) takenOver.push(claim);
    const version = {
      ...wishOf(claim),
      ...publication,
      version: (known?.version ?? 0) + 1,
      earlier: earlierVersions(known),
      boundAt: known?.boundAt ?? now,
      rank: known?.rank ?? Math.max(-1, ...existing.map(({ rank }) => rank)) + 1,
    };
    const kept = isUnchanged(claim, known) ? known : undefined;
    if (!kept) changed.push(claim);
    bindings[instanceId] = { ...(kept ?? version), ...describe(claim), sensitive };
  }

  const sensitiveGroups = union(
    request.sensitiveGroups ?? [],
    intersection(own?.body.sensitiveGroups ?? [], request.groups ?? []),
  ).toSorted();
  const body = {
    ...own?.body,
    state,
    folder,
    workspace,
    applyCommand,
    bindings,
    sensitiveAddresses,
    sensitiveGroups,
  };
  const dropped = Object.keys(own?.body.bindings ?? {}).filter(
    (id) => !bindings[id] && !rivalOf(id, own?.body, others),
  );
  return { name, body, release, changed, takenOver, dropped };
}
