import { UserError } from '../model/errors.ts';
import { EFFECTS, type Review } from './types.ts';

const CHOICES = [...EFFECTS, 'lint', 'none'];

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

/** `undecided` when nothing fails, but a lint that could have failed was skipped. */
export function planOutcome({ changes, notes }: Review, failOn: Set<string>): 'ok' | 'found' | 'undecided' {
  if (changes.some(({ effect }) => failOn.has(effect))) return 'found';
  if (!failOn.has('lint')) return 'ok';
  const contents = [...changes, ...notes].flatMap(({ content }) => content ?? []);
  if (contents.some(({ problems }) => problems.some(({ severity }) => severity === 'error'))) return 'found';
  return contents.some(({ withheld }) => withheld === 'skipped') ? 'undecided' : 'ok';
}
