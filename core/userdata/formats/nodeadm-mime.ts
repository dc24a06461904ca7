import { fault } from '../faults.ts';
import type { Fault, Part } from '../types.ts';
import type { MimeLeaf } from './mime.ts';
import { header, parameter, parseHeaders } from './mime-headers.ts';

/*
 * nodeadm reads MIME with Go's standard library, which refuses much that Python's `email` package repairs. Parts are
 * split as Python does, so a NodeConfig counts as read only where the packaging is one that both read alike.
 */

const refused = (cause: string, fix: string) =>
  fault('bad-mime', { message: `nodeadm does not read this NodeConfig, because ${cause}.`, fix });

const UNCERTAIN = fault('undecodable', {
  message: 'nodeadm may read this packaging in another way than cloud-init does.',
  fix: 'Use one multipart/mixed document with plain headers and one kind of line ending.',
});

const MEDIA_TYPE =
  /^[\w.+-]+\/[\w.+-]+(?:\s*;\s*[\w-]+\s*=\s*(?:[\w!#$%&'*+.^`{|}~-]+|"[^"\\\r\n]*"))*(?:\s*;)?\s*$/;
const HEADER_LINE = /^[\w-]+:[ -~\t]*$/;

/** Whether a NodeConfig's packaging keeps nodeadm from reading it, or may. Then only equal bytes prove anything. */
export const hasNodeadmPackagingFault = ({ kind, fault: found }: Part): boolean =>
  kind === 'nodeadm' && (found?.rule === 'bad-mime' || found?.rule === 'undecodable');

/** Marks the NodeConfig parts that nodeadm does not get. `leaves` is empty for an archive. */
export function withNodeadmFaults(parts: Part[], text: string, leaves: MimeLeaf[]): Part[] {
  if (!parts.some(({ kind }) => kind === 'nodeadm')) return parts;
  const nested = refused(
    'it looks only at the parts of the outermost multipart',
    'Make the NodeConfig one of them.',
  );
  const ofDocument =
    leaves.length === 0 ? nested : leaves.length === parts.length ? documentFault(text) : UNCERTAIN;
  return parts.map((part, index) => {
    const found = ofDocument ?? (leaves[index]?.depth === 1 ? undefined : nested);
    return part.kind === 'nodeadm' && found ? { ...part, fault: found } : part;
  });
}

function documentFault(text: string): Fault | undefined {
  const lines = text.split(text.includes('\r\n') ? '\r\n' : '\n');
  if (lines.some((line) => /[\r\n]/.test(line))) return UNCERTAIN;
  const headerLines = (from: number) => {
    const end = lines.indexOf('', from);
    return lines.slice(from, end < 0 ? undefined : end);
  };
  const ofDocument = headerFault(headerLines(0));
  if (ofDocument) return ofDocument;
  const headers = parseHeaders(headerLines(0));
  const boundary = parameter(headers, 'content-type', 'boundary');
  if (!boundary || !/^multipart\//i.test(header(headers, 'content-type') ?? '') || /^<|\s$/.test(boundary))
    return UNCERTAIN;

  const marker = `--${boundary}`;
  for (const [index, line] of lines.entries()) {
    if (!line.startsWith(marker)) continue;
    const rest = line.slice(marker.length).trimEnd();
    if (rest === '--') return undefined;
    // Go takes an opening boundary on the last line for the end.
    if (rest === '' && index === lines.length - 2 && lines.at(-1) === '') return undefined;
    if (/^(?:\s|--)/.test(rest)) return UNCERTAIN;
    const ofPart = rest === '' && headerFault(headerLines(index + 1), marker);
    if (ofPart) return ofPart;
  }
  return refused(
    'the closing boundary is missing',
    'End the document with the boundary and two more dashes.',
  );
}

/** `lines` run up to the first blank one, which is how Go finds the end of the headers. */
function headerFault(lines: string[], marker = '--'): Fault | undefined {
  const isContinued = (line: string, index: number) => index > 0 && /^[ \t]/.test(line);
  if (lines.some((line, index) => !line.includes(':') && !isContinued(line, index))) {
    return refused(
      'a block of MIME headers has no blank line after it',
      'Put an empty line after the headers.',
    );
  }
  const isPlain = (line: string, index: number) =>
    isContinued(line, index) || (HEADER_LINE.test(line) && !line.startsWith(marker));
  if (!lines.every(isPlain)) return UNCERTAIN;
  const type = header(parseHeaders(lines), 'content-type');
  if (!type) return undefined;
  const names =
    type
      .toLowerCase()
      .match(/;\s*[\w-]+(?=\s*=)/g)
      ?.map((name) => name.slice(1).trim()) ?? [];
  if (MEDIA_TYPE.test(type)) return new Set(names).size === names.length ? undefined : UNCERTAIN;
  return /boundary=[^"\s;]{0,70}[=/:?@,]/i.test(type)
    ? refused('its boundary holds punctuation and is not quoted', 'Put the boundary in double quotes.')
    : UNCERTAIN;
}
