import type { Desired, Knowledge } from '../model/knowledge.ts';
import { shortHash } from './words.ts';

/** The baseline is what the instance held when first seen, until a person accepts something else. */
export function withBaseline(knowledge: Knowledge): Knowledge {
  const { stored, firstSeenAt, userData } = knowledge;
  if (!stored || firstSeenAt === undefined || knowledge.baseline?.proof === 'accepted') return knowledge;
  const baseline = knowledge.baseline ?? { hash: stored.hash, at: firstSeenAt, proof: 'first-seen' };
  const proved = userData.ran?.evidence === 'first-boot' && userData.ran.hash === baseline.hash;
  const disproved = userData.ran?.evidence === 'cloudtrail';
  if (proved || disproved)
    return { ...knowledge, baseline: { ...baseline, proof: proved ? 'first-boot' : 'first-seen' } };
  return { ...knowledge, baseline };
}

export function baselineAsDesired({ hash, at }: NonNullable<Knowledge['baseline']>): Desired {
  return { source: 'baseline', kind: 'baseline', version: shortHash(hash), hash, publishedAt: at };
}
