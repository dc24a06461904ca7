import { readFileSync, statSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { attempt, isPlainObject, omitBy } from 'es-toolkit';
import {
  type Document,
  isMap,
  isNode,
  isPair,
  LineCounter,
  parseDocument,
  visit,
  type YAMLError,
} from 'yaml';
import { type ConfigInput, configSchema } from '../../core/model/config.ts';
import { errorMessage, UserError } from '../../core/model/errors.ts';
import { parseConfig } from './problems.ts';

export const CONFIG_FILE = 'userdata-drift.yaml';

const MAX_BYTES = 64 * 1024;
const TEXT_SECTIONS = ['include', 'exclude', 'tags', 'accounts'];

function readText(path: string): string {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file) throw new UserError(`There is no ${path}. Run "userdata-drift init" to write one.`);
  if (!file.isFile()) throw new UserError(`${path} is not a file. Name the config file.`);
  if (file.size > MAX_BYTES)
    throw new UserError(`${path} is over the limit of 64 KiB. Is it the right file?`);
  const text = legacyHookDecode(readFileSync(path));
  if (/[\0\uFFFD]/.test(text)) throw new UserError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return text.replace(/\r\n?/g, '\n');
}

function causeOf({ code, message }: YAMLError, text: string): string {
  if (code === 'MULTIPLE_DOCS') return 'Remove the second ---.';
  if (code === 'BAD_ALIAS') return `${message}. Write * in quotes.`;
  if (/^```/m.test(text)) return 'Remove the ``` lines that came with a pasted example.';
  if (text.includes('\u00A0')) return `${message}. Replace the file's no-break spaces with plain ones.`;
  return `${message}.`;
}

/** A section whose lines are all commented out takes its defaults. */
function withoutEmptySections(input: Record<string, unknown>): ConfigInput {
  const defaults: Record<string, unknown> = configSchema.parse({});
  return omitBy(
    input,
    (value, key) => value === null && (typeof defaults[key] === 'object' || key === 'organization'),
  );
}

/** Tags and account IDs are text. YAML would make `1.10` into 1.1, `007` into 7 and `True` into true, which match nothing. */
function keepTextAsTyped(document: Document): void {
  visit(document, {
    Scalar(_, node, ancestors) {
      const inSelector = ancestors.some(
        (above) => isPair(above) && TEXT_SECTIONS.includes(String(above.key)),
      );
      if (inSelector && ['number', 'boolean'].includes(typeof node.value)) node.value = node.source;
    },
  });
}

/** Text that is pasted from a document may have look-alikes, which YAML reads as letters of the value. */
function lookAlikeIn(value: string): string | undefined {
  if (/^[\u2018-\u201F]/.test(value)) return 'curly quotes. Replace them with straight ones';
  if (/^\u00A0|\u00A0$/.test(value)) return 'a no-break space at one end. Replace it with a plain one';
  return undefined;
}

/** A tag with a look-alike is valid, and would silently match nothing. In straight quotes it is taken as meant. */
function refuseLookAlikes(document: Document, at: (offset: number) => string): void {
  visit(document, {
    Scalar(_, { type, source = '', range }) {
      const found = type === 'PLAIN' && lookAlikeIn(source);
      if (found) throw new UserError(`${at(range?.[0] ?? 0)}: this has ${found}.`);
    },
  });
}

/** The offset of a key in the file or, if the key is missing, of its nearest parent. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => String(key) === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}

/** Reads and checks a config file. A mistake throws an error that names its line, its key and the fix. */
export function readConfigFile(path: string = CONFIG_FILE): ConfigInput {
  const lineCounter = new LineCounter();
  const text = readText(path);
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false });
  const at = (offset: number) => `${path}:${lineCounter.linePos(offset).line}`;
  const [mistake] = [...document.errors, ...document.warnings];
  if (mistake)
    throw new UserError(`${at(mistake.pos[0])}: this is not valid YAML. ${causeOf(mistake, text)}`);
  refuseLookAlikes(document, at);
  keepTextAsTyped(document);
  const [error, value] = attempt(() => document.toJS());
  if (error) throw new UserError(`${path}: this is not valid YAML. ${errorMessage(error)}.`);
  // Deploying a file that was emptied by accident would silence every alert.
  if (value === null) throw new UserError(`${path} has no settings. For the defaults, write "mode: detect".`);
  const input = isPlainObject(value) ? withoutEmptySections(value) : value;
  parseConfig(input, (problem) => `${at(offsetOf(document, problem.path))}: ${problem.key}`);
  return input;
}
