// The verdict of a comparison, apart from its reasons: those need the masking, which most functions never load.
import { behaviour } from './behaviour.ts';
import type { Likeness, UserData } from './types.ts';

/** Goes up whenever a pair that was `equivalent` becomes `different`, so that stored verdicts are judged again. */
export const COMPARISON_VERSION = 2;

/** Says `equivalent` only when the boot agent provably does the same with both. In doubt it says `different`. */
export function likeness(desired: UserData, live: UserData): Likeness {
  if (Buffer.compare(desired.bytes, live.bytes) === 0 && desired.absent === live.absent) return 'identical';
  const wanted = behaviour(desired);
  return wanted !== undefined && wanted === behaviour(live) ? 'equivalent' : 'different';
}
