// Whether an instance has ever followed a source with a version that Terraform marked sensitive. The secret may then
// be in what it holds or ran, whatever it follows later, so none of its content is shown.
import * as z from 'zod';
import { isMarkedSensitive } from '../desired/bindings.ts';
import type { Resolution } from '../desired/resolver.ts';
import { type Knowledge, type Subject, subjectSchema } from '../model/knowledge.ts';
import { factsOf, type GatherContext } from './check.ts';

/** `unread` lasts while a source's earlier versions cannot be read, and counts as sensitive. */
const facts = factsOf('sensitive', z.literal([true, 'unread']));

/** True if no diff, lint excerpt or console line of the instance may be shown. */
export const isSensitive = (knowledge: Knowledge): boolean => facts.read(knowledge) !== undefined;

/** What to say in place of content that is withheld. */
export const WITHHELD = 'The content is not shown, because Terraform marks this user data sensitive.';

/** What to say in place of a lint problem's own words. */
export const WITHHELD_LINT = { message: WITHHELD, fix: 'Run "userdata-drift lint" on its template.' };

/** Reads only the versions that have been published since the last look. */
async function hasSensitiveVersion(
  resolution: Resolution | undefined,
  subject: Subject,
  previous: Knowledge,
): Promise<boolean> {
  if (!resolution || !('version' in resolution)) return false;
  const { version, source } = resolution;
  if (version.sensitive) return true;
  const last = previous[subject]?.desired;
  const readThrough = last?.source === source && facts.read(previous) !== 'unread' ? last.version : undefined;
  return readThrough !== version.facts.version && (await version.wasSensitive?.(readThrough)) === true;
}

/** Records whether the instance is sensitive. `sources` are what its tags, or its group, resolve to now. */
export async function withSensitivity(
  knowledge: Knowledge,
  sources: Record<Subject, Resolution | undefined>,
  { instance, resolver, previous, library, isSensitiveInCode }: GatherContext,
): Promise<Knowledge> {
  if (facts.read(knowledge) === true) return knowledge;
  if (isMarkedSensitive(await resolver.bindings(), instance)) return facts.write(knowledge, true);
  const { stored } = knowledge;
  if (stored && (await isSensitiveInCode?.(instance, await library.bytesOf(stored.hash))))
    return facts.write(knowledge, true);
  const answers = await Promise.allSettled(
    subjectSchema.options.map((subject) =>
      hasSensitiveVersion(sources[subject], subject, previous.knowledge),
    ),
  );
  if (answers.some((answer) => answer.status === 'fulfilled' && answer.value))
    return facts.write(knowledge, true);
  if (answers.some(({ status }) => status === 'rejected')) return facts.write(knowledge, 'unread');
  const isUnresolved =
    knowledge.userData.sourceLost || Object.values(sources).some((each) => each && 'problem' in each);
  return isUnresolved || !isSensitive(knowledge) ? knowledge : facts.write(knowledge, undefined);
}
