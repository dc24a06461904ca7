import { countBy, sumBy, uniq } from 'es-toolkit';
import { type ImageStatus, imageFacts, imageReason, imageStatus } from '../../core/checks/image/facts.ts';
import type { Knowledge } from '../../core/model/knowledge.ts';
import { counted } from '../../core/model/plural.ts';
import type { Row } from '../../core/model/row.ts';
import { DAY, isoTime } from '../../core/model/time.ts';

/** `image` in the JSON of `scan`, `status` and `show`. Null stands for what is not known. */
export interface ImageReport {
  id: string | null;
  desired: string | null;
  status: ImageStatus;
  source: string | null;
  reason: string;
  createdAt: string | null;
  ageDays: number | null;
  deprecated: boolean | null;
  deregistered: boolean | null;
  /** False if the account's Allowed AMIs rule it out. */
  allowed: boolean | null;
}

export function imageReportOf(knowledge: Knowledge, now = Date.now()): ImageReport {
  const facts = imageFacts.read(knowledge);
  const details = facts?.details;
  const createdAt = details?.createdAt;
  return {
    id: facts?.id ?? null,
    desired: facts?.desired?.id ?? null,
    status: facts ? imageStatus(facts) : 'unknown',
    source: facts?.desired?.source ?? null,
    reason: facts ? imageReason(facts) : 'Its image has not been checked yet.',
    createdAt: createdAt === undefined ? null : isoTime(createdAt),
    ageDays: createdAt === undefined ? null : Math.max(0, Math.floor((now - createdAt) / DAY)),
    deprecated: details ? (details.deprecatedAt ?? Infinity) <= now : null,
    deregistered: details?.deregistered ?? null,
    allowed: details?.allowed ?? null,
  };
}

const flagsOf = ({ deprecated, deregistered, allowed }: ImageReport): string[] =>
  [deprecated && 'deprecated', deregistered && 'deregistered', allowed === false && 'not allowed'].filter(
    (flag) => typeof flag === 'string',
  );

/** For a table: such as "outdated, deprecated". */
export const imageCell = (image: ImageReport): string =>
  [...(image.status === 'unmanaged' ? [] : [image.status]), ...flagsOf(image)].join(', ') || '-';

export function describeImage(image: ImageReport): string {
  const { id, ageDays, reason } = image;
  const about = [...(ageDays === null ? [] : [`${counted(ageDays, 'day')} old`]), ...flagsOf(image)];
  return [id && [id, ...about].join(', '), reason].filter(Boolean).join('. ');
}

/** Such as "Images: 3 outdated, 5 current; 2 deprecated." Undefined if there is nothing to say of any. */
export function summarizeImages(images: ImageReport[]): string | undefined {
  const count = (words: string[]): string =>
    Object.entries(countBy(words, (word) => word))
      .sort(([a], [b]) => a.localeCompare(b))
      .map(([word, total]) => `${total} ${word}`)
      .join(', ');
  if (sumBy(images, (image) => Number(imageCell(image) !== '-')) === 0) return undefined;
  const parts = [count(images.map(({ status }) => status)), count(images.flatMap(flagsOf))];
  return `Images: ${parts.filter(Boolean).join('; ')}.`;
}

/** What could not be read about the images, each reason once however many instances it concerns. */
export function imageWarnings(judged: Pick<Row, 'knowledge'>[]): string[] {
  const all = judged.flatMap(({ knowledge }) => imageFacts.read(knowledge) ?? []);
  const problem = all.find(({ detailsProblem }) => detailsProblem)?.detailsProblem;
  // Where the tag asks for alerts, the problem is reported as a finding.
  const unasked = uniq(all.flatMap(({ alerts, desired }) => (alerts ? [] : (desired?.problem ?? []))));
  return [
    ...(problem ? [`The age and state of images are not shown: ${problem}.`] : []),
    ...unasked.map((why) => `Some groups' desired image is not known. ${why}`),
  ];
}
