import type { EncodedFile } from '../encoded-files.ts';
import { anyOf } from '../text.ts';
import type { Mapping, Part } from '../types.ts';
import { asList, asMapping } from '../values.ts';
import { isSecretFile } from './names.ts';

/* People encode a file to keep a secret out of sight, so decoded text is shown only where it is plainly something else. */

const COMMENT_SETTING_OR_PUNCTUATION = anyOf([
  /^\s*(?:(?:#+|\/\/|;)\s|<[/?!]|<[\w:.-]{1,100}(?:\/?>|\s)|\[[\w .:'-]{1,100}\])/,
  /^[\s"'-]*[\w./][\w./-]{0,99}["']? ?(?:= ?[^=\s]|:\s|:$)/,
  // An empty setting, which the last line of a key in base64 must not pass for.
  /^\s*(?:[A-Z]{1,40}|[A-Za-z]{1,40}[_.][\w.]{1,60})=$/,
  /^[\s{}()[\]<>,;#=*/-]*$/,
]);

const isStatement = (line: string): boolean => /\S \S./.test(line) && /[;{]$/.test(line);

/** A line of settings or code: it names its value, or has no room for one. Other finders then judge it by that name. */
const explainsItself = (line: string): boolean =>
  COMMENT_SETTING_OR_PUNCTUATION.test(line) || isStatement(line.trimEnd());

/** A file of one line is more likely a bare secret, and a password may hold any punctuation. */
const SETTING_OR_COMMENT = /^(?:[A-Za-z_.]{2,60}(?: ?= ?[^=\s]|: )|# |\{")/;

/** Code that hands over a secret with no name beside it: `connect("db", "root", "…")` or `VALUES ('bob', '…')`. */
const PASSES_LITERAL =
  /(?:connect(?:ion)?|log[io]n|auth|authenticate|bind|values|pdo|mysqli) ?\([^()]{0,200}, ?["']/i;

/** Wider than `isSecretFile`, which also judges files that were left readable on purpose. */
const MAY_HOLD_SECRETS = anyOf(
  [
    /[/.](?:secrets?|credentials?|private)[/.]/,
    /[/._-](?:creds|keys|tokens|passwords|users|accounts|jaas|env)(?:\.[\w.]{1,40})?$/,
  ],
  'i',
);
const KUBERNETES_SECRET = /^[ \t]{0,40}"?kind"?: ?["']?Secret\b/m;

/** Whether a mode keeps other users from reading. A decimal slip, such as 600 or 640, was meant to. */
function shutsOthersOut(mode: Mapping[string] | undefined): boolean {
  if (typeof mode !== 'bigint') return /^(?:0o?)?[0-7]{2,3}[0-3]$/.test(String(mode).trim());
  return (mode & 4n) === 0n || /^[4-7][04-6]0$/.test(String(mode));
}

/** The paths that a `chmod` anywhere in the user data closes to other users. */
function closedByCommand({ text }: Part): string[] {
  const commands = text.matchAll(
    /\bchmod[ ,"']{1,6}(?:0?[0-7]{2}[0-3]|g?o(?:-rw?x?|=))[ ,"']([^\n;&|]{1,400})/g,
  );
  return [...commands].flatMap(([, paths = '']) => paths.split(/[\s,"'\]]+/));
}

/** Returns a test of whether all of a file is hidden. Either side can say so, also of the same text under another path. */
export function privateFiles(parts: Part[], files: EncodedFile[]): (file: EncodedFile) => boolean {
  const entries = parts.flatMap(({ value }) => asList(asMapping(value).write_files).map(asMapping));
  const closed = new Set<unknown>([
    // `mode` is no key of cloud-init, but shows what was meant.
    ...entries.filter(({ permissions, mode }) => shutsOthersOut(permissions ?? mode)).map(({ path }) => path),
    ...parts.flatMap(closedByCommand),
  ]);
  const isPrivate = ({ fields: { path }, text }: EncodedFile) =>
    typeof path !== 'string' ||
    closed.has(path) ||
    isSecretFile(path) ||
    MAY_HOLD_SECRETS.test(path) ||
    KUBERNETES_SECRET.test(text);
  const texts = new Set(files.filter(isPrivate).map(({ text }) => text));
  return ({ text }) => text !== '' && texts.has(text);
}

/** Returns a test of whether a line of these versions of a file is hidden whole, whatever the mask makes of it. */
export function hiddenLines(versions: EncodedFile[]): (line: string) => boolean {
  const texts = versions.map(({ text }) => text.trim()).filter((text) => text && !/^#! ?\//.test(text));
  // The commands of a script are masked as they would be in a part of their own.
  if (texts.length === 0) return (line) => PASSES_LITERAL.test(line);
  const hasOneLiner = texts.some((text) => !text.includes('\n'));
  const isShown = hasOneLiner ? (line: string) => SETTING_OR_COMMENT.test(line) : explainsItself;
  return (line) => !isShown(line.slice(0, 400)) || PASSES_LITERAL.test(line);
}
