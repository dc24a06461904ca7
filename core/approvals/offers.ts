import { countBy, sumBy, uniq, uniqBy } from 'es-toolkit';
import pMap from 'p-map';
import { quote } from 'shlex';
import { errorName } from '../model/errors.ts';
import { counted } from '../model/plural.ts';
import { MAX_TARGETS, REMEDIES, type Remedy } from '../model/remedy.ts';
import type { Row } from '../model/row.ts';
import { isRelevant } from '../remedies/fit.ts';
import { needsRun, subjectTrack } from '../remedies/needs.ts';
import { type Survey, survey } from '../remedies/offers/survey.ts';
import { type Answer, type Proposal, propose } from '../remedies/propose.ts';
import { groupKey } from '../remedies/targets.ts';
import type { Service } from '../store/service.ts';
import { COSTS, LABELS } from './words.ts';

interface Offer {
  remedy: Remedy;
  label: string;
  cost: string;
  warnings: string[];
  recommended: boolean;
  /** The rows that it covers. */
  rows: Row[];
  /** How many instances it changes. A refresh also replaces members that are in sync. */
  affects: number;
}

export interface Offers {
  /** The recommended one comes first. None is recommended for a version that has failed. */
  offers: Offer[];
  /** Remedies that would help but are refused, for all of the rows or for some. */
  missing: { remedy: Remedy; why: string }[];
  /** Shell lines that replace the instances through Terraform. */
  advice: string[];
}

/** One remedy, weighed for each row that it could help. */
export interface Weighing {
  covered: (Proposal & { row: Row })[];
  refused: { row: Row; why: string }[];
}

const tooMany = (): string =>
  `One approval covers at most ${counted(MAX_TARGETS, 'instance')}. Approve the rest afterwards.`;
const DETECT_ONLY = 'This deployment only detects. Set mode: remediate to be offered remedies.';

export async function weigh(
  service: Service,
  remedy: Remedy,
  rows: Row[],
  facts: Survey = survey(service, rows),
): Promise<Weighing> {
  const answer = async (row: Row): Promise<Answer & { row: Row }> => {
    if (service.config.mode === 'detect') return { row, refusal: DETECT_ONLY };
    try {
      return { row, ...(await propose(service.config, facts, remedy, row)) };
    } catch (error) {
      // The alert must go out whether or not its buttons can.
      return { row, refusal: `Whether it is safe could not be checked (${errorName(error)}).` };
    }
  };
  const relevant = rows.filter((row) => isRelevant(remedy, row));
  const weighing: Weighing = { covered: [], refused: [] };
  for (const each of await pMap(relevant, answer, { concurrency: 8 })) {
    if ('refusal' in each) weighing.refused.push({ row: each.row, why: each.refusal });
    else if (weighing.covered.length < MAX_TARGETS) weighing.covered.push(each);
    else weighing.refused.push({ row: each.row, why: tooMany() });
  }
  return weighing;
}

function offerOf(remedy: Remedy, { covered }: Weighing): Offer {
  return {
    remedy,
    label: LABELS[remedy],
    cost: COSTS[remedy],
    warnings: uniq(covered.flatMap(({ warnings }) => warnings)),
    recommended: false,
    rows: covered.map(({ row }) => row),
    affects: sumBy(
      uniqBy(covered, ({ row }) => (remedy === 'refresh' ? groupKey(row) : row)),
      ({ replaces = 1 }) => replaces,
    ),
  };
}

/** The gentlest remedy that ends the drift. */
function recommend(offers: Offer[], rows: Row[]): Remedy | undefined {
  // What is stored executes at the next boot, and a reboot is not a stop.
  const urgent = rows.some((row) => row.assessment.critical && row.instance.state === 'running');
  const byNeed: Remedy[] = rows.some(needsRun) ? ['run-and-store', 'run', 'store'] : ['store'];
  const order: Remedy[] = ['refresh', ...(urgent ? ['restart' as const] : []), ...byNeed, 'restart'];
  return order.find((remedy) => offers.some((offer) => offer.remedy === remedy));
}

function whyMissing(remedy: Remedy, { covered, refused }: Weighing): Offers['missing'] {
  const reasons = Object.entries(countBy(refused, ({ why }) => why));
  const forAll = covered.length === 0 && reasons.length === 1;
  return reasons.map(([why, count]) => ({
    remedy,
    why: forAll ? why : `For ${counted(count, 'instance')}: ${why}`,
  }));
}

function terraformAdvice(rows: Row[]): string[] {
  const standalone = rows.filter(({ instance }) => !instance.groupName && !instance.owner);
  const addresses = uniq(standalone.flatMap((row) => subjectTrack(row).desired?.address ?? []));
  return addresses.map((address) => `terraform apply -replace=${quote(address)}`);
}

/** What can be done about these rows, and why the rest cannot. All of it is plain text. */
export async function offersFor(service: Service, rows: Row[]): Promise<Offers> {
  const facts = survey(service, rows);
  const offers: Offer[] = [];
  const missing: Offers['missing'] = [];
  let suspect = false;
  for (const remedy of REMEDIES) {
    const weighing = await weigh(service, remedy, rows, facts);
    if (weighing.covered.length > 0) offers.push(offerOf(remedy, weighing));
    suspect ||= weighing.covered.some((each) => each.suspect);
    // Its two halves give their own reasons.
    if (remedy !== 'run-and-store') missing.push(...whyMissing(remedy, weighing));
  }
  const best = suspect ? undefined : recommend(offers, rows);
  const marked = offers.map((offer) => ({ ...offer, recommended: offer.remedy === best }));
  marked.sort((a, b) => Number(b.recommended) - Number(a.recommended));
  return { offers: marked, missing, advice: terraformAdvice(rows) };
}
