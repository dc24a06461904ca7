import { isDeepStrictEqual } from 'node:util';
import { normaliseConfig } from './config.ts';
import { MASK, mask } from './mask.ts';
import type { Pair } from './pairing.ts';
import { secrecy } from './secrets/names.ts';
import type { Part, Value } from './types.ts';
import { asMapping, isMapping } from './values.ts';

const MAX_DEPTH = 4;

function settings(part: Part | undefined): Value | undefined {
  if (!part) return {};
  if (!isMapping(part.value)) return undefined;
  return part.kind === 'cloud-config' ? normaliseConfig(part.value) : part.value;
}

/** The dotted paths of the keys whose values differ, such as `runcmd` or `ntp.servers`. A path ends at a list. */
export function changedKeys({ desired, live }: Pair): string[] {
  const [left, right] = [settings(desired), settings(live)];
  if (!left || !right || (desired && live && desired.kind !== live.kind)) return [];
  return [...new Set(walk(left, right, []))];
}

function walk(left: Value | undefined, right: Value | undefined, path: string[]): string[] {
  if (isDeepStrictEqual(left, right)) return [];
  // Under a key such as `passwords`, the keys may be secret too.
  const opens = path.length < MAX_DEPTH && secrecy(path.at(-1) ?? '') !== 'secret';
  if (!opens || !isMapping(left) || !isMapping(right)) return [path.map(showKey).join('.')];
  const keys = [...new Set([...Object.keys(left), ...Object.keys(right)])].sort();
  const child = (parent: Value, key: string) =>
    Object.hasOwn(asMapping(parent), key) ? asMapping(parent)[key] : undefined;
  return keys.flatMap((key) => walk(child(left, key), child(right, key), [...path, key]));
}

/** A stray line of a script can parse as a key, so only what looks like a name is shown. */
function showKey(key: string): string {
  return /^[\w./<>-]{1,64}$/.test(key) ? mask(key) : MASK;
}
