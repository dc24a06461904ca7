import { blockSecrets } from './blocks.ts';
import { commandSecrets } from './commands.ts';
import { fileSecrets } from './files.ts';
import { namedSecrets } from './named.ts';
import { nestedSecrets } from './nested.ts';
import { randomStrings } from './random.ts';
import { shapedSecrets } from './shapes.ts';
import type { Span } from './span.ts';
import { variableSecrets } from './variables.ts';

const FINDERS = [
  namedSecrets,
  commandSecrets,
  variableSecrets,
  blockSecrets,
  nestedSecrets,
  fileSecrets,
  shapedSecrets,
  randomStrings,
];

/** Ever finer ways to cut a text into words, since a secret may itself hold punctuation. */
const WORDS = [/\S+/g, /[^\s"']+/g, /[^\s"'`,;()<>[\]{}|\\]+/g, /[\w.!#%^*+-]+/g, /[\w-]+/g];

/** A word, a short number, a path, a variable or a placeholder. */
const ORDINARY = /^(?:[A-Za-z][a-z]{0,11}|\d{1,7}|[/$].*|<.*>)$/;

/** Everything in the text that may be a secret. Spans may overlap. */
export function findSecrets(text: string): Span[] {
  return FINDERS.flatMap((find) => find(text));
}

/** Whether a secret is unlike an ordinary word. Hiding `ubuntu` everywhere would only give it away. */
export function isDistinctive(secret: string): boolean {
  return secret.length >= 6 && secret.length <= 200 && !ORDINARY.test(secret);
}

/** Other places where known secrets stand, as a word or as a field of one. */
export function repeats(text: string, known: ReadonlySet<string>): Span[] {
  if (known.size === 0) return [];
  return WORDS.flatMap((pattern) =>
    [...text.matchAll(pattern)]
      .filter(([word]) => known.has(word))
      .map(({ 0: word, index }) => ({ start: index, end: index + word.length })),
  );
}
