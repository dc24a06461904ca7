import { isUtf8 } from 'node:buffer';
import { fault, Undecodable } from './faults.ts';
import { toParts, unwrap } from './formats/cloud-init.ts';
import { headerFault } from './formats/headers.ts';
import { countLines, fromBase64, gunzip, isGzip } from './formats/layers.ts';
import { splitMime } from './formats/mime.ts';
import { withNodeadmFaults } from './formats/nodeadm-mime.ts';
import { readOtherAgent } from './formats/other-agents.ts';
import { ARCHIVE_TYPE, typeFromContent } from './formats/part-types.ts';
import { checkLimit, createBudget, type Spend } from './limits.ts';
import { asBuffer, lineOfMatch, readable, utf16Order } from './text.ts';
import type { Fault, Format, Part, UserData } from './types.ts';

type DecodedLayer = Pick<UserData, 'format' | 'parts' | 'fallback' | 'inner'>;

/** How many extra base64 or gzip layers are opened, only to explain them. */
const MAX_LAYERS = 3;

/** Signs of content that was meant for cloud-init, whatever else it mentions. */
const MEANT_FOR_CLOUD_INIT = /^\s*(?:#!\/|# ?cloud-config|content-type:|mime-version:)/i;

const STARTS_WITH_MAIL_HEADER = /^[!-9;-~]+:/;

/** Reads user data as the boot agent would. Never throws; `undefined` means no user data. */
export async function decode(bytes: Uint8Array | undefined): Promise<UserData> {
  const data = await decodeLayer(bytes ?? new Uint8Array(), createBudget(), 0);
  return bytes ? data : { ...data, absent: true };
}

/** What lies under any extra base64 or gzip layers. */
export const innermost = (data: UserData): UserData => (data.inner ? innermost(data.inner) : data);

async function decodeLayer(bytes: Uint8Array, spend: Spend, layer: number): Promise<UserData> {
  const gzip = isGzip(bytes);
  let text = '';
  try {
    checkLimit('bytes', bytes.length);
    checkLimit('lines', countLines(bytes));
    const content = gzip ? gunzip(bytes, spend) : asBuffer(bytes);
    text = isGzip(content) ? '' : readable(content);
    const reading = await read(content, text, spend, layer);
    if (gzip && !readsGzip(reading.format, asBuffer(bytes), content))
      reading.fallback = gzipFault(reading.format);
    return { bytes, gzip, text, ...reading };
  } catch (error) {
    const cause = error instanceof Undecodable ? error.fault : fault('undecodable');
    return { bytes, gzip, text, ...asBytes(cause) };
  }
}

function asBytes(fallback: Fault, inner?: UserData): DecodedLayer {
  return { format: 'unknown', parts: [], fallback, inner };
}

function gzipFault(format: Format): Fault {
  if (format !== 'windows' && format !== 'ec2launch') return fault('gzip-unsupported');
  return fault('gzip-unsupported', {
    message: 'EC2Launch does not read gzip, so nothing runs.',
    uncertain: false,
  });
}

function readsGzip(format: Format, packed: Buffer, content: Buffer): boolean {
  // Bottlerocket may stop after the first of several gzip members. The trailer gives the last one's size.
  if (format === 'bottlerocket') return packed.readUInt32LE(packed.length - 4) === content.length;
  return format !== 'windows' && format !== 'ec2launch' && format !== 'ignition';
}

async function read(content: Buffer, text: string, spend: Spend, layer: number): Promise<DecodedLayer> {
  if (content.length === 0) return { format: 'empty', parts: [] };
  const decodeInner = async (bytes: Buffer) =>
    layer < MAX_LAYERS ? decodeLayer(bytes, spend, layer + 1) : undefined;
  if (isGzip(content)) return asBytes(fault('gzip-twice'), await decodeInner(content));

  const type = typeFromContent(text);
  const other =
    type || MEANT_FOR_CLOUD_INIT.test(text) ? undefined : await readOtherAgent(text, content, spend);
  const isMail = /mime-version:/i.test(content.toString('latin1', 0, 4096));
  // A NodeConfig or a Windows script may sit inside MIME whose first header is an unusual one.
  if (other && !(isMail && STARTS_WITH_MAIL_HEADER.test(text))) return other;
  if (utf16Order(content)) {
    return asBytes(
      fault('not-utf8', { message: 'The text is UTF-16, so cloud-init does not run it.', line: 1 }),
    );
  }
  if (!isUtf8(content))
    return asBytes(fault('not-utf8', { line: lineOfMatch(content.toString(), /\ufffd/) }));

  if (isMail) return readMail(text, spend);
  if (type) {
    const parts = withNodeadmFaults(
      await toParts([{ type, bytes: content, headers: [], firstLine: 1 }], spend),
      text,
      [],
    );
    return { format: type === ARCHIVE_TYPE ? 'archive' : formatOf(parts), parts };
  }
  const decoded = fromBase64(text);
  const inner = decoded?.length ? await decodeInner(decoded) : undefined;
  if (inner && (inner.format !== 'unknown' || inner.gzip || inner.inner || /\n/.test(inner.text))) {
    return asBytes(fault('base64-layer', { line: 1 }), inner);
  }
  return asBytes(headerFault(text));
}

async function readMail(text: string, spend: Spend): Promise<DecodedLayer> {
  const leaves = splitMime(text, spend);
  const payloads = leaves.map((leaf) => unwrap(leaf, spend));
  const parts = withNodeadmFaults(await toParts(payloads, spend), text, leaves);
  const hasHeaders = STARTS_WITH_MAIL_HEADER.test(text);
  if (hasHeaders && (parts.length !== 1 || parts[0]?.contentType !== 'text/plain' || /^--/m.test(text))) {
    return { format: 'mime', parts };
  }
  // The phrase MIME-Version alone sent it through the mail parser.
  const format = payloads[0]?.type === ARCHIVE_TYPE ? 'archive' : formatOf(parts);
  return format === 'unknown' ? asBytes(headerFault(text)) : { format: hasHeaders ? 'mime' : format, parts };
}

function formatOf(parts: Part[]): Format {
  const kind = parts[0]?.kind ?? 'inert';
  if (kind === 'powershell' || kind === 'batch') return 'windows';
  return kind === 'inert' ? 'unknown' : kind;
}
