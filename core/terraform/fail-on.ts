import { UserError } from '../model/errors.ts';
import { contentReviews, EFFECTS, hasLintError, isUnlinted, type Review } from './types.ts';

const CHOICES = [...EFFECTS, 'outdated', 'lint', 'none'];

/** Reads `--fail-on`. By default every effect fails. */
export function parseFailOn(list: string = EFFECTS.join()): Set<string> {
  const names = list.toLowerCase().match(/[^\s,]+/g) ?? [''];
  const unknown = names.find((name) => !CHOICES.includes(name));
  if (unknown !== undefined) {
    throw new UserError(
      `--fail-on does not know ${JSON.stringify(unknown)}. Give a comma-separated list of: ${CHOICES.join(', ')}.`,
    );
  }
  return new Set(names);
}

/** `undecided` when nothing fails, but something that could have failed was not linted or not compared. */
export function planOutcome(review: Review, failOn: Set<string>): 'ok' | 'found' | 'undecided' {
  if (review.changes.some(({ effect }) => failOn.has(effect))) return 'found';
  if (failOn.has('outdated') && review.notes.some(({ kind }) => kind === 'outdated')) return 'found';
  const contents = failOn.has('lint') ? contentReviews(review) : [];
  if (contents.some(hasLintError)) return 'found';
  if (failOn.has('outdated') && review.codeCompared !== 'all') return 'undecided';
  return contents.some(isUnlinted) ? 'undecided' : 'ok';
}
