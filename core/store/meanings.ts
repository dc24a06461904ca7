import { behaviour } from '../userdata/behaviour.ts';
import { decode } from '../userdata/decode.ts';
import { sha256 } from '../userdata/hash.ts';
import { loadContent } from './contents.ts';
import type { Service } from './service.ts';

/**
 * The same for any two contents that are identical or equivalent, however often and however they were uploaded.
 * Rules' ledgers are keyed by it, so a change to `behaviour` must keep it for the content that it does not concern.
 */
export async function meaningOfBytes(bytes: Uint8Array): Promise<string> {
  const effects = behaviour(await decode(bytes));
  return sha256(effects === undefined ? bytes : Buffer.from(effects)).slice(0, 24);
}

const MEANINGS_KEPT = 20_000;

/** By hash, for as long as the function stays warm. Content under a hash never changes. */
const meanings = new Map<string, string>();

export async function meaningOf({ deployment }: Service, hash: string): Promise<string> {
  const meaning = meanings.get(hash) ?? (await meaningOfBytes(await loadContent(deployment, hash)));
  if (meanings.size >= MEANINGS_KEPT) meanings.clear();
  meanings.set(hash, meaning);
  return meaning;
}
