import { likeness } from './likeness.ts';
import { whyDifferent, whyEquivalent } from './reasons.ts';
import type { Likeness, UserData } from './types.ts';

export interface Comparison {
  verdict: Likeness;
  /** Whole sentences. Never empty, and never holding a secret. */
  reasons: string[];
}

/** How alike two user data are, and why. */
export function compare(desired: UserData, live: UserData): Comparison {
  const verdict = likeness(desired, live);
  if (verdict === 'different') return { verdict, reasons: whyDifferent(desired, live) };
  const reasons = verdict === 'identical' ? ['The bytes are the same.'] : whyEquivalent(desired, live);
  return { verdict, reasons: [...reasons, ...caveats(desired)] };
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
