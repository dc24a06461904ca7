import type { Desired, Knowledge } from '../../model/knowledge.ts';
import { shortHash } from '../words.ts';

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

/** Makes content that a person has accepted the baseline. An instance that follows its baseline follows the new one. */
export function moveBaseline(knowledge: Knowledge, hash: string, at: number): Knowledge {
  const baseline = { hash, at, proof: 'accepted' } as const;
  const { userData } = knowledge;
  if (userData.desired?.kind !== 'baseline') return userData.desired ? knowledge : { ...knowledge, baseline };
  return {
    ...knowledge,
    baseline,
    userData: { ...userData, desired: baselineAsDesired(baseline), matches: {} },
  };
}
