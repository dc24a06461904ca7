import { Undecodable } from '../faults.ts';
import { checkLimit, type Spend } from '../limits.ts';
import { contentType, type Header, parameter, parseHeaders } from './mime-headers.ts';

/** A MIME part that holds content rather than other parts. */
export interface MimeLeaf {
  headers: Header[];
  type: string;
  body: string;
  firstLine: number;
  /** How many multiparts it stands in. 0 is the whole message. */
  depth: number;
}

interface LineRange {
  start: number;
  end: number;
}

const HEADER_LINE = /^(?:From |[!-9;-~]*:|[\t ])/;
const BLANK_LINE = /^[\r\n]/;
const AFTER_BOUNDARY = /^(--)?[ \t]*(?:\r\n|\r|\n)?$/;

/**
 * Splits a message as Python's `email` package does. Mail libraries repair broken messages in their own
 * ways, and only Python's way says what cloud-init runs.
 */
export function splitMime(text: string, spend: Spend): MimeLeaf[] {
  const lines = text.match(/[^\r\n]+(?:\r\n|\r|\n)?|\r\n|\r|\n/g) ?? [];

  function walk({ start, end }: LineRange, depth: number): MimeLeaf[] {
    checkLimit('mimeDepth', depth);
    spend('parts', depth === 0 ? 0 : 1);
    let bodyStart = start;
    while (bodyStart < end && HEADER_LINE.test(lines[bodyStart] ?? '')) bodyStart++;
    const headers = parseHeaders(lines.slice(start, bodyStart));
    if (bodyStart < end && BLANK_LINE.test(lines[bodyStart] ?? '')) bodyStart++;

    const type = contentType(headers);
    if (type.startsWith('message/') || type === 'multipart/digest') {
      throw new Undecodable('undecodable', 'It holds a mail message inside a MIME part.');
    }
    if (type.startsWith('multipart/')) {
      const boundary = parameter(headers, 'content-type', 'boundary')?.trimEnd();
      return sections(lines, { start: bodyStart, end }, boundary).flatMap((range) => walk(range, depth + 1));
    }
    const written = lines.slice(bodyStart, end).join('');
    // The line break before a boundary belongs to the boundary.
    const body = depth === 0 ? written : written.replace(/(?:\r\n|\r|\n)$/, '');
    return [{ headers, type, body, firstLine: bodyStart + 1, depth }];
  }

  return walk({ start: 0, end: lines.length }, 0);
}

function sections(lines: string[], body: LineRange, boundary: string | undefined): LineRange[] {
  if (boundary === undefined) {
    throw new Undecodable('bad-mime', 'Its multipart Content-Type names no boundary, so no part is found.');
  }
  const marker = `--${boundary}`;
  const found: LineRange[] = [];
  for (let index = body.start; index < body.end; index++) {
    const line = lines[index] ?? '';
    const match = line.startsWith(marker) && AFTER_BOUNDARY.exec(line.slice(marker.length));
    if (!match) continue;
    const open = found.at(-1);
    // Python skips every boundary that directly follows another, even the closing one.
    if (open?.start === index) {
      open.start++;
      continue;
    }
    if (open) open.end = index;
    if (match[1]) break;
    found.push({ start: index + 1, end: body.end });
  }
  if (found.length === 0) {
    throw new Undecodable('bad-mime', 'No line matches its MIME boundary, so no part is found.');
  }
  return found;
}
