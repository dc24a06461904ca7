import { unescape as percentDecode } from 'node:querystring';
import type { Desired } from '../model/knowledge.ts';

export type Labels = Pick<Desired, 'release' | 'address' | 'publishedBy'>;

const KEYS = { release: 'release', address: 'terraform-address', publishedBy: 'published-by' } as const;

/** S3 metadata must be ASCII, so values are form-encoded, as Terraform's `urlencode()` does it. */
export function toMetadata(labels: Labels): Record<string, string> {
  const fields = Object.keys(KEYS) as (keyof Labels)[];
  return Object.fromEntries(
    fields.flatMap((field) => (labels[field] ? [[KEYS[field], encodeURIComponent(labels[field])]] : [])),
  );
}

/** Only the Terraform module sets this label. */
export const isLabelledSensitive = (metadata: Record<string, string> = {}): boolean =>
  metadata.sensitive === 'true';

export function fromMetadata(metadata: Record<string, string> = {}): Labels & Pick<Desired, 'terraform'> {
  const read = (key: string): string | undefined =>
    metadata[key] ? percentDecode(metadata[key].replaceAll('+', ' ')) : undefined;
  const workspace = read('terraform-workspace');
  return {
    release: read(KEYS.release),
    address: read(KEYS.address),
    publishedBy: read(KEYS.publishedBy),
    ...(workspace && { terraform: { workspace } }),
  };
}
