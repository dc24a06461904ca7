import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import { fault, Undecodable } from '../faults.ts';
import { createBudget, type Spend } from '../limits.ts';
import { isAsciiText, lineOfMatch, readable } from '../text.ts';
import type { Part, PartKind } from '../types.ts';
import { openArchive } from './archive.ts';
import { type Budgets, handle } from './handlers.ts';
import { fromBase64, gunzip, isGzip } from './layers.ts';
import type { MimeLeaf } from './mime.ts';
import { declaredFilename, type Header, header, mergeType } from './mime-headers.ts';
import { ARCHIVE_TYPE, kindOfType, NODEADM_TYPE, SCRIPT_TYPE, typeFromContent } from './part-types.ts';
import type { UnwrappedPart } from './unwrapped-part.ts';

const GZIP_TYPE =
  /^application\/(?:gzip(?:-compressed|ped)?|x-(?:compress(?:ed)?|gunzip|gzip(?:-compressed)?))$/;
const TYPED_BY_CONTENT = ['text/plain', 'text/x-not-multipart', SCRIPT_TYPE];
const PACKAGING_HEADER = /^(?:content-(?:type|transfer-encoding|disposition)|mime-version)$/i;

/** Undoes a MIME part's transfer encoding and compression, and decides its content type as cloud-init does. */
export function unwrap({ headers, type, body, firstLine, depth }: MimeLeaf, spend: Spend): UnwrappedPart {
  const filename = declaredFilename(headers);
  const decoded = transferDecode(body, headers);
  if (GZIP_TYPE.test(type)) {
    const bytes = gunzip(decoded ?? Buffer.from(body), spend);
    if (!isUtf8(bytes)) throw new Undecodable('not-utf8');
    // cloud-init rebuilds the part as unencoded text, and keeps only its name and launch index.
    const kept = headers.filter(({ name }) => name.toLowerCase() === 'launch-index');
    const found = typeFromContent(bytes.toString()) ?? 'text/plain';
    return { type: found, bytes, filename, headers: kept, unencoded: true };
  }
  if (type === NODEADM_TYPE) {
    // nodeadm removes base64 and then gzip, whatever the headers say.
    if (header(headers, 'content-transfer-encoding')?.toLowerCase() === 'base64' && /[ \t]/.test(body))
      throw new Undecodable(
        'bad-mime',
        'The base64 of a NodeConfig has blanks in it, which nodeadm does not skip.',
      );
    const packed = decoded ?? (/^[\w+/=\r\n]+$/.test(body) ? fromBase64(body) : undefined);
    if (packed?.length)
      return { type, bytes: isGzip(packed) ? gunzip(packed, spend) : packed, filename, headers };
  }
  const bytes = decoded ?? Buffer.from(body);
  const found = (TYPED_BY_CONTENT.includes(type) && typeFromContent(bytes.toString())) || type;
  // cloud-init rewrites the Content-Type of the message and of a retyped part, which drops any `name`.
  const rewritten = depth === 0 || found !== type;
  const otherHeaders = headers.filter(({ name }) => name.toLowerCase() !== 'content-type');
  return {
    type: found,
    bytes,
    filename: rewritten ? declaredFilename(otherHeaders) : filename,
    headers,
    unencoded: !isAsciiText(body),
    retyped: type === SCRIPT_TYPE && found !== type,
    firstLine: decoded ? undefined : firstLine,
  };
}

function transferDecode(body: string, headers: Header[]): Buffer | undefined {
  const encoding = header(headers, 'content-transfer-encoding')?.toLowerCase() ?? '';
  if (encoding === 'quoted-printable') return fromQuotedPrintable(body);
  const bytes = encoding === 'base64' ? fromBase64(body) : undefined;
  if (!bytes && /base64|quoted-printable|uue/.test(encoding)) {
    throw new Undecodable('bad-mime', 'A MIME part does not match its Content-Transfer-Encoding.');
  }
  return bytes;
}

function fromQuotedPrintable(body: string): Buffer {
  const escapes = /=(?:([0-9a-f]{2})|(=)|\n|\r[^\n]*\n?|$)/gi;
  const decoded = Buffer.from(body)
    .toString('latin1')
    .replace(escapes, (_, hex, equals) =>
      hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (equals ?? ''),
    );
  return Buffer.from(decoded, 'latin1');
}

/** Opens archives, names the parts and applies cloud-init's handlers to them. */
export async function toParts(payloads: UnwrappedPart[], spend: Spend): Promise<Part[]> {
  const parts: Part[] = [];
  const budgets = { spend, spendOnSamples: createBudget() };
  let attached = 0;
  for (const outer of payloads) {
    const isArchive = outer.type === ARCHIVE_TYPE;
    for (const payload of isArchive ? await openArchive(outer, spend) : [outer]) {
      const declared = kindOfType(payload.type);
      // cloud-init does not follow an include inside an archive.
      const kind = isArchive && declared === 'include' ? 'inert' : declared;
      // An include takes no number itself: what it fetches does.
      if (kind !== 'include') attached++;
      const numbered = kind === 'include' ? 'include' : `part-${String(attached).padStart(3, '0')}`;
      parts.push(await toPart(payload, kind, savedName(payload.filename ?? numbered, kind), budgets));
    }
  }
  return parts;
}

function savedName(name: string, kind: PartKind): string {
  const base = kind.startsWith('per-') ? posix.basename(name) : name;
  return base.replaceAll('/', '_').replace(/[^\w.()-]/g, '');
}

async function toPart(
  payload: UnwrappedPart,
  kind: PartKind,
  filename: string,
  budgets: Budgets,
): Promise<Part> {
  const { headers, bytes } = payload;
  const part: Part = {
    kind,
    filename,
    contentType: payload.type,
    content: bytes,
    text: readable(bytes),
    firstLine: payload.firstLine,
    headers: headers
      .filter(({ name }) => !PACKAGING_HEADER.test(name))
      .map((one) => `${one.name}: ${one.value}`),
    retyped: payload.retyped,
    mergeType: mergeType(headers),
    launchIndex: header(headers, 'launch-index'),
  };
  if (kind !== 'inert' && !isUtf8(bytes)) return { ...part, fault: fault('not-utf8') };
  const handled = { ...part, ...(await handle(part, budgets)) };
  const damaged = payload.unencoded && kind !== 'inert' && kind !== 'nodeadm' && !isAsciiText(part.text);
  if (!damaged) return handled;
  return { ...handled, fault: fault('mime-non-ascii', { line: lineOfMatch(part.text, /\P{ASCII}/u) }) };
}
