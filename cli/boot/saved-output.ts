import { gunzipSync } from 'node:zlib';
import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { parse as parseYaml } from 'yaml';
import * as z from 'zod';
import { UserError } from '../../core/model/errors.ts';
import { readInput } from '../support/files.ts';
import { unwrap } from './wrapped.ts';

const LIMIT_MIB = 16;
const LIMIT = LIMIT_MIB * 2 ** 20;
/** A pasted reply may follow its command, a comment or a Markdown fence. */
const PASTED_PREFIX_LENGTH = 300;

/** The keys under which EC2, Run Command and Ansible give the text. */
const TEXT_KEY = /^(?:output|StandardOutputContent|stdout)$/i;
const JSON_START = /^(?:\[\s*)?\{\s*"[\w$]+"\s*:/m;
const YAML_START = /^(?:- )?InstanceId: i-\w+\r?\n *(?:Output|Timestamp): /;
/** Run Command keeps the first 24,000 characters, and ends them with this. */
const TRUNCATED = /-output truncated-+\s*$/i;

/** What CloudWatch Logs gives for a log that an agent has shipped. */
const logEventsSchema = z.object({ events: z.array(z.object({ message: z.string() })) });

export interface SavedOutput {
  text: string;
  /** The ends of its lines, or its own end, are missing. */
  isCut: boolean;
}

function unzip(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: LIMIT });
  } catch {
    throw new UserError(`Cannot unpack the log: it is damaged, or holds over ${LIMIT_MIB} MiB.`);
  }
}

function textsIn(reply: unknown): string[] {
  if (typeof reply !== 'object' || reply === null) return [];
  const log = logEventsSchema.safeParse(reply).data;
  if (log) return [log.events.map(({ message }) => message).join('\n')];
  return Object.entries(reply).flatMap(([key, value]: [string, unknown]) =>
    typeof value === 'string' && TEXT_KEY.test(key) ? [value] : textsIn(value),
  );
}

/** The text in a whole reply, or in what `--query Output` leaves of one. */
function outputIn(saved: string, parse: (text: string) => unknown): string {
  let reply: unknown;
  try {
    reply = parse(saved);
  } catch {
    throw new UserError(
      'This starts like the output of "aws ec2 get-console-output", but is not one whole reply. Save it again.',
    );
  }
  const [text = '', ...others] = typeof reply === 'string' ? [reply] : textsIn(reply);
  if (others.length > 0) throw new UserError('This holds several outputs. Save each in a file of its own.');
  return text;
}

/** Undoes a JSON string's escapes in a value that was copied without its quotes. */
function unescaped(line: string): string {
  return line.replace(/\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])/g, (escaped) => JSON.parse(`"${escaped}"`));
}

function textIn(saved: string): string {
  const jsonAt = saved.slice(0, PASTED_PREFIX_LENGTH).search(JSON_START);
  const isReply = /"(?:InstanceId|Output|StandardOutputContent|stdout|events)"\s*:/i.test(saved);
  // A console or a journal may have lines of JSON too, but its agent's lines are then not inside a string.
  const hasOwnLines = /^[^"\n\r\u2028\u2029]*(?:Cloud-init v\. |\[\d+\]: )/m.test(saved);
  if (jsonAt >= 0 && isReply && !hasOwnLines) {
    const end = saved.lastIndexOf(saved[jsonAt] === '[' ? ']' : '}');
    return outputIn(saved.slice(jsonAt, end + 1), JSON.parse);
  }
  if (/^"[^\n]*"$/.test(saved)) return outputIn(saved, JSON.parse);
  if (YAML_START.test(saved)) return outputIn(saved, parseYaml);
  return saved.includes('\n') ? saved : unescaped(saved);
}

/** The text of a saved console or log. Rotated logs are gzipped, and Windows PowerShell's `>` writes UTF-16. */
export async function readSavedOutput(path: string): Promise<SavedOutput> {
  const saved = await readInput(path, LIMIT);
  const bytes = saved[0] === 0x1f && saved[1] === 0x8b ? unzip(saved) : saved;
  // Text that is copied from a web page or a ticket may have no-break spaces for its plain ones.
  const found = textIn(legacyHookDecode(bytes).replaceAll('\u00a0', ' ').trim());
  // The AWS CLI decodes the output. The SDKs and AWS Tools for PowerShell leave it in base64.
  const isBase64 = /^[A-Za-z0-9+/=\r\n]+$/.test(found);
  const { text, isCut } = unwrap(isBase64 ? Buffer.from(found, 'base64').toString() : found);
  return { text, isCut: isCut || TRUNCATED.test(text.slice(-100)) };
}
