import { compact, memoize, uniq } from 'es-toolkit';
import pMap from 'p-map';
import { NoMemberRole } from '../aws/credentials.ts';
import { accountKey } from '../model/accounts.ts';
import type { Rule } from '../model/config/remedies.ts';
import { errorName } from '../model/errors.ts';
import { counted } from '../model/plural.ts';
import { MAX_TARGETS, type Remedy } from '../model/remedy.ts';
import type { Row } from '../model/row.ts';
import { scopeKey, scopeOf } from '../model/scope.ts';
import { createSharedReads } from '../model/shared-reads.ts';
import { contentReader } from '../remedies/content.ts';
import { DEFINITIONS, ignoresUserData } from '../remedies/definitions.ts';
import { type FindFailures, failureCountsIn, failureFinder } from '../remedies/failures.ts';
import { obstacleTo } from '../remedies/fit.ts';
import type { OfferContext, Proposal, Propose, Refusal } from '../remedies/interface.ts';
import { readMemberRows } from '../remedies/members.ts';
import { desiredFailed, subjectTrack } from '../remedies/needs.ts';
import { criticalMark, scalingGroupKey, targetFor, teamName } from '../remedies/targets.ts';
import type { Service } from '../store/service.ts';
import { whyNotReplace } from './coverage.ts';
import { whyMemberRefuses } from './member-consent.ts';
import { type Memory, openMemory } from './memory.ts';

interface Weighed extends Proposal {
  /** The desired version has failed somewhere, so it is offered but not recommended. */
  suspect?: boolean;
  /** It has failed in this instance's own account. */
  failedHere?: boolean;
}

/** One remedy, weighed for each row that it could help. */
export interface Weighing {
  covered: (Weighed & { row: Row })[];
  refused: { row: Row; why: string }[];
}

/** What a person is told of a remedy besides its instances. An approval of it goes no further. */
export interface Shown {
  warnings: string[];
  /** How many members of each group would be replaced, by `scalingGroupKey`. */
  groupSizes: Record<string, number>;
  /** The accounts in which the version has failed, by `accountKey`. They go last. */
  failedIn: string[];
}

export function shownOf({ covered }: Weighing): Shown {
  const sizes = covered.flatMap(({ row, replaces }) =>
    replaces ? [[scalingGroupKey(row), replaces.instanceIds.length]] : [],
  );
  return {
    warnings: uniq(covered.flatMap(({ warnings }) => warnings)),
    groupSizes: Object.fromEntries(sizes),
    failedIn: uniq(covered.flatMap(({ row, failedHere }) => (failedHere ? accountKey(row.instance) : []))),
  };
}

type OfferFacts = OfferContext & { failuresOf: FindFailures; memory: Memory };

const DETECT_ONLY = 'This deployment only detects. Set mode: remediate to be offered remedies.';

// The bundler resolves this pattern when it builds.
const proposalOf = memoize(
  (name: Remedy): Promise<{ propose: Propose }> => import(`../remedies/${name}/proposal.ts`),
);

/** What weighing these rows needs to know besides. Each fact is read on first use, and once for all remedies. */
export function gatherFacts(service: Service, rows: Row[], topic?: string): OfferFacts {
  const shared = createSharedReads();
  const [failuresOf, memory] = [failureFinder(service), openMemory(service)];
  return { service, rows, topic, shared, content: contentReader(service), failuresOf, memory };
}

function whyBusy(row: Row): string | undefined {
  const { attempt } = subjectTrack(row);
  return attempt?.outcome === 'started' && attempt.deadline > Date.now()
    ? 'A script is running on it now.'
    : undefined;
}

/** What the gate would say of the group's members, were the selected rows approved. */
function whyGroupStays(
  { service, rows, shared }: OfferFacts,
  row: Row,
  members: string[],
  rule?: Rule,
): Promise<string | undefined> {
  return shared(`members ${scalingGroupKey(row)}`, async () => {
    const { config, table } = service;
    const selected = rows.filter((other) => scalingGroupKey(other) === scalingGroupKey(row));
    const teams = uniq(selected.map((each) => teamName(config, each) ?? null));
    const seenCritical = compact(selected.map(criticalMark));
    const memberRows = await readMemberRows(table, row.instance, members);
    return whyNotReplace(
      config,
      { teams, rule, seenCritical },
      { members, rows: memberRows, stage: 'starting' },
    );
  });
}

/** What earlier tries say against the version on this instance. */
async function pastFailure(
  { failuresOf, memory, shared }: OfferFacts,
  row: Row,
  replaces: Proposal['replaces'],
): Promise<({ warning: string } & Pick<Weighed, 'suspect' | 'failedHere'>) | undefined> {
  const { instance } = row;
  const image = replaces?.image;
  const track = subjectTrack(row);
  if (desiredFailed(track)) {
    const warning = 'The last try at this version did not succeed, and may have done part of its work.';
    return { warning, suspect: true, failedHere: true };
  }
  const hash = track.desired?.hash ?? '';
  const failures = await shared(`failures ${hash} ${image}`, () => failuresOf(hash, image));
  if (failures.some((failure) => failureCountsIn(instance, failure))) {
    const failedHere = failures.some(({ account }) => account === instance.account);
    return {
      warning: 'This version has failed before, on at least one instance.',
      suspect: true,
      failedHere,
    };
  }
  const target = { ...scopeOf(instance), desiredHash: hash, image: image ?? instance.imageId };
  const script = replaces && row.knowledge.script?.desired?.hash;
  const atBoot = await shared(`boots ${instance.account} ${hash} ${script} ${target.image}`, () =>
    memory.whyBootFailed(target, replaces && row),
  );
  if (atBoot) return { warning: atBoot, suspect: true };
  return failures.length > 0 ? { warning: 'This version has failed before, in another account.' } : undefined;
}

/** What the remedy would do to this instance, or why it will not. */
async function weighOne(
  facts: OfferFacts,
  remedy: Remedy,
  row: Row,
  rule?: Rule,
): Promise<Weighed | Refusal> {
  const { service, shared } = facts;
  const { config } = service;
  if (config.mode === 'detect') return { refusal: DETECT_ONLY };
  const ofMember = await shared(`consent ${scopeKey(row.instance)}`, () =>
    whyMemberRefuses(service, row.instance),
  );
  if (ofMember) return { refusal: ofMember.why };
  const target = targetFor(config, remedy, [row]);
  const appliesVersion = !ignoresUserData(remedy);
  const obstacle =
    whyBusy(row) ??
    obstacleTo(DEFINITIONS[remedy], row) ??
    (appliesVersion && (await facts.content.flaw(target, row)));
  if (obstacle) return { refusal: obstacle };
  const proposal = await (await proposalOf(remedy)).propose(facts, row, target);
  if ('refusal' in proposal) return proposal;
  const { replaces, warnings } = proposal;
  const refusal = replaces && (await whyGroupStays(facts, row, replaces.instanceIds, rule));
  if (refusal) return { refusal };
  const failure = appliesVersion && (await pastFailure(facts, row, replaces));
  if (!failure) return proposal;
  const { warning, ...marks } = failure;
  return { ...proposal, ...marks, warnings: [warning, ...warnings] };
}

/** `rule` is the rule that would approve it, if no person would. */
export async function weigh(
  service: Service,
  remedy: Remedy,
  rows: Row[],
  { facts = gatherFacts(service, rows), rule }: { facts?: OfferFacts; rule?: Rule } = {},
): Promise<Weighing> {
  const answer = async (row: Row): Promise<(Weighed | Refusal) & { row: Row }> => {
    try {
      return { row, ...(await weighOne(facts, remedy, row, rule)) };
    } catch (error) {
      if (error instanceof NoMemberRole) return { row, refusal: error.message };
      // The alert must go out whether or not its buttons can.
      return { row, refusal: `Whether it is safe could not be checked (${errorName(error)}).` };
    }
  };
  const tooMany = `One approval covers at most ${counted(MAX_TARGETS, 'instance')}. Approve the rest afterwards.`;
  const weighing: Weighing = { covered: [], refused: [] };
  for (const each of await pMap(rows.filter(DEFINITIONS[remedy].helps), answer, { concurrency: 8 })) {
    if ('refusal' in each) weighing.refused.push({ row: each.row, why: each.refusal });
    else if (weighing.covered.length < MAX_TARGETS) weighing.covered.push(each);
    else weighing.refused.push({ row: each.row, why: tooMany });
  }
  return weighing;
}
