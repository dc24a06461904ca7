import { behaviour } from './behaviour.ts';
import { whyDifferent, whyEquivalent } from './reasons.ts';
import type { Likeness, UserData } from './types.ts';

/** Goes up whenever a pair that was `equivalent` becomes `different`, so that stored verdicts are judged again. */
export const COMPARISON_VERSION = 2;

export interface Comparison {
  verdict: Likeness;
  /** Whole sentences. Never empty, and never holding a secret. */
  reasons: string[];
}

/** Says `equivalent` only when the boot agent provably does the same with both. In doubt it says `different`. */
export function compare(desired: UserData, live: UserData): Comparison {
  if (Buffer.compare(desired.bytes, live.bytes) === 0 && desired.absent === live.absent) {
    return { verdict: 'identical', reasons: ['The bytes are the same.', ...caveats(desired)] };
  }
  const wanted = behaviour(desired);
  if (wanted !== undefined && wanted === behaviour(live)) {
    return { verdict: 'equivalent', reasons: [...whyEquivalent(desired, live), ...caveats(desired)] };
  }
  return { verdict: 'different', reasons: whyDifferent(desired, live) };
}

function caveats({ parts }: UserData): string[] {
  const notes = {
    include: 'Included URLs are not fetched, so what they serve is not compared.',
    jinja: 'Templates are compared as text, so what they render is not compared.',
  };
  return Object.entries(notes).flatMap(([kind, note]) =>
    parts.some((part) => part.kind === kind) ? note : [],
  );
}
