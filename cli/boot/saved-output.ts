import { gunzipSync } from 'node:zlib';
import { parse as parseYaml } from 'yaml';
import * as z from 'zod';
import { UserError } from '../../core/model/errors.ts';
import { utf16Order } from '../../core/userdata/text.ts';
import { readInput } from '../support/files.ts';

const LIMIT_MIB = 16;
const LIMIT = LIMIT_MIB * 2 ** 20;
/** A pasted reply may follow its command, a comment or a Markdown fence. */
const PASTED_PREFIX_LENGTH = 300;

/** What `aws ec2 get-console-output` prints: the whole reply, or with `--query Output` only that. */
const replySchema = z.union([
  z.string(),
  z.object({ Output: z.string().nullish() }).transform(({ Output }) => Output ?? ''),
]);

function unzip(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: LIMIT });
  } catch {
    throw new UserError(`Cannot unpack the log: it is damaged, or holds over ${LIMIT_MIB} MiB.`);
  }
}

function outputIn(reply: string, parse: (text: string) => unknown): string {
  try {
    return replySchema.parse(parse(reply));
  } catch {
    throw new UserError(
      'This starts like the output of "aws ec2 get-console-output", but is not one whole reply. Save it again.',
    );
  }
}

/** The text of a saved console or log. Rotated logs are gzipped, and Windows PowerShell's `>` writes UTF-16. */
export async function readSavedOutput(path: string): Promise<string> {
  const saved = await readInput(path, LIMIT);
  const bytes = saved[0] === 0x1f && saved[1] === 0x8b ? unzip(saved) : saved;
  let text = new TextDecoder(utf16Order(bytes)).decode(bytes).trim();
  const jsonAt = text
    .slice(0, PASTED_PREFIX_LENGTH)
    .search(/^\{\s*"(?:InstanceId|Output|Timestamp|\$metadata)"/m);
  if (jsonAt === 0 || (jsonAt > 0 && text.includes('"Output":')))
    text = outputIn(text.slice(jsonAt, text.lastIndexOf('}') + 1), JSON.parse);
  else if (/^"[^\n]*"$/.test(text)) text = outputIn(text, JSON.parse);
  else if (/^InstanceId: i-\w+\r?\n(?:Output|Timestamp): /.test(text)) text = outputIn(text, parseYaml);
  // The AWS CLI decodes the output. The SDKs and AWS Tools for PowerShell leave it in base64.
  return /^[A-Za-z0-9+/=\r\n]+$/.test(text) ? Buffer.from(text, 'base64').toString() : text;
}
