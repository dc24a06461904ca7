import { unescape as percentDecode } from 'node:querystring';
import type { Desired } from '../model/knowledge.ts';

/** What a published version says about itself, in its S3 metadata. `workspace` is the one that `address` is in. */
export type Labels = Pick<Desired, 'release' | 'address' | 'publishedBy'> & {
  workspace?: string | undefined;
};

const KEYS = {
  release: 'release',
  address: 'terraform-address',
  workspace: 'terraform-workspace',
  publishedBy: 'published-by',
} as const;

/** S3 metadata must be ASCII, so values are form-encoded, as Terraform's `urlencode()` does it. */
export function toMetadata(labels: Labels): Record<string, string> {
  const fields = Object.keys(KEYS) as (keyof Labels)[];
  return Object.fromEntries(
    fields.flatMap((field) => (labels[field] ? [[KEYS[field], encodeURIComponent(labels[field])]] : [])),
  );
}

export function fromMetadata(
  metadata: Record<string, string> = {},
): Pick<Desired, 'release' | 'address' | 'publishedBy' | 'terraform'> {
  const read = (key: string): string | undefined =>
    metadata[key] ? percentDecode(metadata[key].replaceAll('+', ' ')) : undefined;
  const workspace = read(KEYS.workspace);
  return {
    release: read(KEYS.release),
    address: read(KEYS.address),
    publishedBy: read(KEYS.publishedBy),
    ...(workspace && { terraform: { workspace } }),
  };
}

/** Only the Terraform module sets this label. */
export const isLabelledSensitive = (metadata: Record<string, string> = {}): boolean =>
  metadata.sensitive === 'true';
