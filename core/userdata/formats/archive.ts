import { isUtf8 } from 'node:buffer';
import { Undecodable } from '../faults.ts';
import type { Spend } from '../limits.ts';
import { isAsciiText } from '../text.ts';
import type { Mapping, Value } from '../types.ts';
import { isMapping } from '../values.ts';
import { typeFromContent } from './part-types.ts';
import type { UnwrappedPart } from './unwrapped-part.ts';

const NOT_A_HEADER = /^(?:content|filename|type|content-type|content-disposition|number-attachments)$/i;

const unclear = () =>
  new Undecodable('undecodable', 'The archive has an entry that cannot be read with certainty.');

/** The entries of a `#cloud-config-archive`. */
export async function openArchive(archive: UnwrappedPart, spend: Spend): Promise<UnwrappedPart[]> {
  const text = archive.bytes.toString();
  if (!isUtf8(archive.bytes)) throw new Undecodable('not-utf8');
  if (archive.unencoded && !isAsciiText(text)) throw new Undecodable('mime-non-ascii');
  const { readYaml } = await import('../yaml/read.ts');
  const { value, canonical, fault } = readYaml(text, spend);
  if (fault)
    throw new Undecodable('invalid-yaml', `The archive is not valid YAML at line ${fault.line ?? 1}.`);
  if (!Array.isArray(value)) throw new Undecodable('invalid-yaml', 'The archive is not a YAML list.');
  if (!canonical) throw unclear();
  spend('parts', value.length);
  return value.map((entry) => ({ ...toPayload(entry), retyped: archive.retyped }));
}

function toPayload(entry: Value): UnwrappedPart {
  const fields: Mapping = isMapping(entry) ? entry : { content: entry };
  const { content = '', filename = '' } = fields;
  if (typeof content !== 'string' || typeof filename !== 'string' || /[^\w ./()-]/.test(filename))
    throw unclear();
  const type = fields.type || (typeFromContent(content) ?? 'text/cloud-config');
  if (typeof type !== 'string' || !/^(?!multipart|message)[a-z]+\/[\w.+-]+$/.test(type)) throw unclear();
  const headers = Object.entries(fields)
    .filter(([name]) => !NOT_A_HEADER.test(name))
    .map(([name, value]) => {
      const isIndex = name === 'launch-index' && typeof value === 'bigint';
      if (!isIndex && (typeof value !== 'string' || /^content-/i.test(name))) throw unclear();
      return { name, value: String(value) };
    });
  return {
    type: type.toLowerCase(),
    bytes: Buffer.from(content),
    filename: filename.trim() || undefined,
    headers,
  };
}
