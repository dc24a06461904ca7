import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { errorMessage, UserError } from '../../core/model/errors.ts';
import { utf16Order } from '../../core/userdata/text.ts';
import { printable } from './terminal.ts';

const MEBIBYTE = 2 ** 20;

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EISDIR: 'it is a folder; name a file in it',
  EACCES: 'permission denied',
};

const nameOf = (path: string): string =>
  path === '-' ? 'standard input' : printable(path).replaceAll('\n', '\\n');

/** Reads a file, or standard input for `-`. Stops with a `UserError` as soon as it passes `limit` bytes. */
export async function readInput(path: string, limit = MEBIBYTE): Promise<Buffer> {
  const name = nameOf(path);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > limit) break;
      chunks.push(chunk);
    }
  } catch (error) {
    const code = (error as NodeJS.ErrnoException).code ?? '';
    throw new UserError(`Cannot read ${name}: ${CAUSES[code] ?? errorMessage(error)}.`);
  }
  if (size > limit) {
    const stated = limit % MEBIBYTE === 0 ? `${limit / MEBIBYTE} MiB` : `${limit} bytes`;
    throw new UserError(`Cannot read ${name}: it is over the limit of ${stated}. Is it the right file?`);
  }
  return Buffer.concat(chunks);
}

/** JSON in a Windows code page still parses, but every accented letter has become the same replacement character. */
export function requireUnicode(bytes: Uint8Array, path: string): void {
  if (isUtf8(bytes) || utf16Order(bytes)) return;
  throw new UserError(`Cannot read ${nameOf(path)}: it is not UTF-8 text. Save it again, as UTF-8.`);
}
