import { isUtf8 } from 'node:buffer';
import { Undecodable } from './faults.ts';
import { gunzip, isGzip } from './formats/layers.ts';
import { createBudget, type Spend } from './limits.ts';
import { asBuffer } from './text.ts';
import type { Mapping, Part, Value } from './types.ts';
import { asList, asMapping } from './values.ts';

/** An entry of `write_files` whose content is base64 or gzip. */
export interface EncodedFile {
  fields: Mapping;
  /** Decoded, and not masked. Empty if it is no text. */
  text: string;
}

/** Whether this `write_files` entry holds its content as base64 or gzip. */
export function isEncodedFile({ content, encoding }: Mapping): boolean {
  return content instanceof Uint8Array || (typeof encoding === 'string' && /b64|base64|gz/i.test(encoding));
}

/** The text of an encoded `content`, or nothing if it is binary or damaged. As in cloud-init, what is not base64 is skipped. */
export function decodeFile(content: Value | undefined, spend: Spend): string {
  const packed = typeof content === 'string' ? Buffer.from(content, 'base64') : content;
  if (!(packed instanceof Uint8Array)) return '';
  try {
    // Once the budget is used up, nothing more is inflated.
    spend('bytes', packed.length);
    const bytes = isGzip(packed) ? gunzip(packed, spend) : asBuffer(packed);
    const text = isUtf8(bytes) ? bytes.toString() : '';
    return /[^\P{Cc}\t\r\n]/u.test(text) ? '' : text;
  } catch (error) {
    if (error instanceof Undecodable) return '';
    throw error;
  }
}

/** The encoded files of all parts. Those past the limits of decoding have no text. */
export function encodedFiles(parts: Part[]): EncodedFile[] {
  const spend = createBudget();
  return parts
    .flatMap(({ value }) => asList(asMapping(value).write_files).map(asMapping))
    .filter(isEncodedFile)
    .map((fields) => ({ fields, text: decodeFile(fields.content, spend) }));
}
