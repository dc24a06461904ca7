import { fault } from '../faults.ts';
import { checkLimit } from '../limits.ts';
import { lineFinder } from '../text.ts';
import type { Part, Value } from '../types.ts';
import { canonical, isMapping } from '../values.ts';

const TOKEN = /"(?:[^"\\]|\\[\s\S]?)*"?|[-\d][-+.\deE]*|:/g;
const EXACT_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/;

/** Parses JSON. It is certain only without fractions, huge numbers and repeated keys, which parsers treat differently. */
export function readJson(text: string): Pick<Part, 'value' | 'canonical' | 'fault'> {
  let value: Value;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const offset = /at position (\d+)/.exec(String(error))?.[1];
    return { fault: fault('invalid-json', { line: offset ? lineFinder(text)(Number(offset)) : 1 }) };
  }
  const tokens: string[] = text.match(TOKEN) ?? [];
  checkLimit('values', tokens.length);
  const exact = tokens.every((token) => /^[":]/.test(token) || EXACT_INTEGER.test(token));
  const unique = countKeys(value, 0) === tokens.filter((token) => token === ':').length;
  return { value, canonical: exact && unique ? canonical(value) : undefined };
}

/** The number of distinct keys at any depth. Ignition, written in Go, takes keys that differ only in case as one. */
function countKeys(value: Value, depth: number): number {
  checkLimit('depth', depth);
  if (!Array.isArray(value) && !isMapping(value)) return 0;
  const own = Array.isArray(value) ? 0 : new Set(Object.keys(value).map((key) => key.toLowerCase())).size;
  return Object.values(value).reduce<number>((sum, child) => sum + countKeys(child, depth + 1), own);
}
