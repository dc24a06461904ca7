import { memoize } from 'es-toolkit';
import type { Stored } from '../model/knowledge.ts';
import { decode } from '../userdata/decode.ts';
import { sha256 } from '../userdata/hash.ts';
import { likeness } from '../userdata/likeness.ts';
import { timing } from '../userdata/timing.ts';

/** The contents that a batch of instances has needed, by hash. A fleet shares most of it, so answers are remembered. */
export interface Library {
  add(bytes: Uint8Array): string;
  bytesOf(hash: string): Promise<Uint8Array>;
  /** Identical or provably equivalent. */
  same(a: string, b: string): Promise<boolean>;
  timingOf(hash: string): Promise<Stored['timing']>;
}

/** `loadEarlier` fetches content that an earlier batch saw. */
export function createLibrary(loadEarlier: (hash: string) => Promise<Uint8Array>): Library {
  const contents = new Map<string, Promise<Uint8Array>>();
  const bytesOf = memoize(loadEarlier, { cache: contents });
  const decoded = async (hash: string) => decode(await bytesOf(hash));
  const equivalent = memoize(
    async ([a, b]: [string, string]) => likeness(await decoded(a), await decoded(b)) !== 'different',
    { getCacheKey: (pair) => pair.join() },
  );
  return {
    add(bytes) {
      const hash = sha256(bytes);
      contents.set(hash, Promise.resolve(bytes));
      return hash;
    },
    bytesOf,
    same: async (a, b) => a === b || equivalent([a, b]),
    timingOf: memoize(async (hash: string) => timing(await decoded(hash))),
  };
}
