import { Undecodable } from './faults.ts';

/** What EC2 accepts, before base64. */
export const EC2_LIMIT_BYTES = 16_384;

const LIMITS = {
  bytes: { most: 2 ** 20, excess: 'It is over 1 MiB when decompressed.' },
  lines: { most: 50_000, excess: 'It has over 50,000 lines.' },
  parts: { most: 200, excess: 'It has over 200 parts.' },
  mimeDepth: { most: 10, excess: 'Its MIME parts nest over 10 deep.' },
  depth: { most: 64, excess: 'Its values nest over 64 deep.' },
  tokens: { most: 20_000, excess: 'It has over 20,000 YAML tokens.' },
  values: { most: 100_000, excess: 'It expands to over 100,000 values.' },
  characters: { most: 2 ** 22, excess: 'Its YAML aliases expand to over 4 MiB.' },
} as const;

type Limit = keyof typeof LIMITS;

export const MAX_BYTES = LIMITS.bytes.most;

export function checkLimit(limit: Limit, amount: number): void {
  if (amount > LIMITS[limit].most) throw new Undecodable('over-limit', LIMITS[limit].excess);
}

/** Adds `amount` to what all parts of one user data have used of a limit, and throws `Undecodable` once it is passed. */
export type Spend = (limit: Limit, amount?: number) => void;

export function createBudget(): Spend {
  const spent: Partial<Record<Limit, number>> = {};
  return (limit, amount = 1) => {
    const total = (spent[limit] ?? 0) + amount;
    spent[limit] = total;
    checkLimit(limit, total);
  };
}
