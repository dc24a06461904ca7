import { spanToHide } from './harmless-values.ts';
import { type Secrecy, secrecy } from './names.ts';
import { findValue } from './notations.ts';
import type { Span } from './span.ts';
import { quoteTracker } from './words.ts';

/** What stands near a `key` that only labels something: a tag's value or a selector's operator. */
const LABEL_FIELD = /\b(?:values?|operator|effect)["']?[ \t]?[:=]/i;
/** What stands near a `--key` that only labels something: a tag's value or an object's bucket. */
const LABEL_FLAG = /\s--?(?:bucket(?:name)?|value)[ =]/i;

/** A variable that a command takes as the name of a secret kept elsewhere. */
const NAMES_STORED_SECRET =
  /(?:--secret-id|-SecretId|get-parameters? (?:--with-decryption |--region \S{1,40} ){0,2}--names?|Get-SSMParameter(?:Value)? -Names?)[ =]["']?\$\{?(\w+)/g;

/** Finds the values of names such as `DB_PASSWORD`, in any of the notations that user data mixes. */
export function namedSecrets(text: string): Span[] {
  const quoteAt = quoteTracker(text);
  const references = new Set([...text.matchAll(NAMES_STORED_SECRET)].map(([, variable]) => variable));
  let resumeAt = 0;
  return [...text.matchAll(/[\w.-]+/g)].flatMap(({ 0: name, index }) => {
    const level = index < resumeAt ? undefined : secrecyAt(text, name, index);
    if (!level) return [];
    const asUsed = references.has(name) ? 'unlikely' : level;
    const before = text.slice(Math.max(0, index - 100), index);
    const found = findValue({ text, name, end: index + name.length, before, level: asUsed, quoteAt });
    if (!found?.extent) return [];
    const spans = spanToHide(text, found.extent, found.level ?? asUsed, found.kind);
    // A value that stays visible may hold other names. Long ones are skipped, to keep the time linear.
    if (spans.length > 0 || found.extent.end - index > 400) resumeAt = found.extent.end;
    return spans;
  });
}

function secrecyAt(text: string, name: string, index: number): Secrecy | undefined {
  if (!/^-{0,2}key$/i.test(name)) return secrecy(name);
  const near = text.slice(Math.max(0, index - 80), index + 100);
  return (name.startsWith('-') ? LABEL_FLAG : LABEL_FIELD).test(near) ? 'unlikely' : 'weak';
}
