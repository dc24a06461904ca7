import type { EncodedFile } from '../encoded-files.ts';
import { anyOf } from '../text.ts';
import { isSecretFile } from './names.ts';

/* People encode a file to keep a secret out of sight, so decoded text is shown only where it is plainly something else. */

const COMMENT_SETTING_OR_PUNCTUATION = anyOf([
  /^\s*(?:(?:#+|\/\/|;)\s|<[\w/?!]|\[[\w .:'-]{1,100}\])/,
  /^[\s"'-]*[\w./][\w./-]{0,99}["']? ?(?:= ?[^=\s]|=$|:\s|:$)/,
  /^\W*$/,
]);

const isStatement = (line: string): boolean => /\S \S./.test(line) && /[;{]$/.test(line);

/** A line of settings or code: it names its value, or has no room for one. Other finders then judge it by that name. */
const explainsItself = (line: string): boolean =>
  COMMENT_SETTING_OR_PUNCTUATION.test(line) || isStatement(line.trimEnd());

/** A file of one line is more likely a bare secret, and a password may hold any punctuation. */
const SETTING_OR_COMMENT = /^(?:[A-Za-z_.]{2,60}(?: ?= ?[^=\s]|: )|# |\{")/;

function isPrivate({ path, permissions }: EncodedFile['fields']): boolean {
  const mode = typeof permissions === 'bigint' ? permissions.toString(8) : String(permissions ?? '');
  return /[46]00$/.test(mode) || typeof path !== 'string' || isSecretFile(path);
}

/** Returns a test of whether a line of these versions of a file is hidden whole, whatever the mask makes of it. */
export function hiddenLines(versions: EncodedFile[]): (line: string) => boolean {
  const texts = versions.map(({ text }) => text.trim()).filter((text) => text && !text.startsWith('#!'));
  if (versions.some(({ fields }) => isPrivate(fields))) return () => true;
  // The commands of a script are masked as they would be in a part of their own.
  if (texts.length === 0) return () => false;
  const hasOneLiner = texts.some((text) => !text.includes('\n'));
  const isShown = hasOneLiner ? (line: string) => SETTING_OR_COMMENT.test(line) : explainsItself;
  return (line) => !isShown(line.slice(0, 400));
}
