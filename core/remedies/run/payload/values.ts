import type { Value } from '../../../userdata/types.ts';
import { isMapping } from '../../../userdata/values.ts';

/** What cloud-init's `translate_bool` takes as true. */
export const isTrue = (value: Value | undefined): boolean => /^(true|1|on|yes)$/i.test(String(value).trim());

const escapeCharacter = (character: string): string =>
  `\\U${(character.codePointAt(0) ?? 0).toString(16).padStart(8, '0')}`;

/**
 * YAML in ASCII, with every string quoted and every unusual type tagged, so that each PyYAML reads it alike.
 * cloud-init answers a file that it cannot parse by quietly applying the old config.
 */
export function toYaml(value: Value): string {
  if (typeof value === 'string') return `"${value.replace(/[^ -~]|["\\]/gu, escapeCharacter)}"`;
  if (typeof value === 'number') return `!!float "${value}"`;
  if (value instanceof Uint8Array) return `!!binary "${Buffer.from(value).toString('base64')}"`;
  if (value instanceof Date) return `!!timestamp "${value.toISOString()}"`;
  if (Array.isArray(value)) return `[${value.map(toYaml).join(', ')}]`;
  if (!isMapping(value)) return String(value);
  const entries = Object.entries(value).map(([key, item]) => `? ${toYaml(key)} : ${toYaml(item)}`);
  return `{${entries.join(', ')}}`;
}
