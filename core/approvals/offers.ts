import { countBy, maxBy, uniq } from 'es-toolkit';
import { replaceLinesFor } from '../checks/user-data/advice.ts';
import { counted } from '../model/plural.ts';
import { REMEDIES, type Remedy } from '../model/remedy.ts';
import type { Row } from '../model/row.ts';
import { DEFINITIONS, remediesFor } from '../remedies/definitions.ts';
import type { Service } from '../store/service.ts';
import type { Shown, Weighing } from './weigh.ts';
import { gatherFacts, shownOf, weigh } from './weigh.ts';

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
  /** For its manifest. */
  shown: Shown;
}

export interface Offers {
  /** The recommended one comes first. None is recommended for a version that has failed. */
  offers: Offer[];
  /** Remedies that would help but are refused, for all of the rows or for some. */
  missing: { remedy: Remedy; why: string }[];
  /** Shell lines that replace the instances through Terraform, and comments on what stands in the way. */
  advice: string[];
}

function offerOf(remedy: Remedy, weighing: Weighing): Offer {
  const { covered } = weighing;
  const shown = shownOf(weighing);
  const { label, cost } = DEFINITIONS[remedy];
  const changed = covered.flatMap(({ row, replaces }) => replaces?.instanceIds ?? row.instance.instanceId);
  return {
    remedy,
    label,
    cost,
    warnings: shown.warnings,
    shown,
    recommended: false,
    rows: covered.map(({ row }) => row),
    affects: new Set(changed).size,
  };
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
  return uniq(
    standalone.flatMap(({ knowledge, assessment }) => replaceLinesFor(knowledge, assessment.subject)),
  );
}

/**
 * What can be done about these rows, and why the rest cannot. All of it is plain text. With a `topic`, it is
 * about that finding of theirs and not about their status. `among` narrows the remedies that are weighed.
 */
export async function offersFor(
  service: Service,
  rows: Row[],
  topic?: string,
  among: readonly Remedy[] = topic === undefined ? REMEDIES : remediesFor(topic),
): Promise<Offers> {
  const facts = gatherFacts(service, rows, topic);
  const offers: Offer[] = [];
  const missing: Offers['missing'] = [];
  let suspect = false;
  for (const remedy of among) {
    const weighing = await weigh(service, remedy, rows, { facts });
    if (weighing.covered.length > 0) offers.push(offerOf(remedy, weighing));
    suspect ||= weighing.covered.some((each) => each.suspect);
    if (!DEFINITIONS[remedy].combinesOthers) missing.push(...whyMissing(remedy, weighing));
  }
  const best = suspect
    ? undefined
    : maxBy(offers, ({ remedy }) => DEFINITIONS[remedy].preference(rows))?.remedy;
  const marked = offers.map((offer) => ({ ...offer, recommended: offer.remedy === best }));
  marked.sort((a, b) => Number(b.recommended) - Number(a.recommended));
  return { offers: marked, missing, advice: terraformAdvice(rows) };
}
