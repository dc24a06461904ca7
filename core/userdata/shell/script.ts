import { anyOf, asBuffer } from '../text.ts';
import { isFinished } from './is-finished.ts';

/** `$0` or `$BASH_SOURCE`, except as the argument of `basename` or `dirname`, or in awk's `print`. */
const OWN_PATH = /(?<!(?:basename|dirname) "?|\{ ?print )\$\{?(?:0|BASH_SOURCE)/;

/** Whether the `#!` line names a Bourne-style shell. */
export const isShell = (text: string): boolean =>
  /^#![ \t]*\S*\/(?:env[ \t]+)?(?:ba|da)?sh(?:\s|$)/.test(text);

const BAD_INTERPRETER = anyOf([
  // Linux does not search PATH for the interpreter.
  /^#![^\s/]*(?:\s|$)/,
  // A line break written as `\n`, or a carriage return, becomes part of its name.
  /^#!\S*(?:\\n|\r)/,
  // All that follows it is passed as one argument.
  /^#!\S*\/(?:(?:ba|da)?sh|env) +(?!-S)\S+ +\S/,
]);

/** Whether the script has a `#!` line that cloud-init accepts, but that Linux cannot execute. */
export function hasBadInterpreter(script: Uint8Array): boolean {
  const [first = ''] = asBuffer(script).toString('utf8', 0, 300).split('\n');
  return BAD_INTERPRETER.test(first.replace(/^#![ \t]+/, '#!'));
}

/** The script without line breaks at its end, if they provably cannot matter. Otherwise unchanged. */
export function withoutFinalNewlines(text: string): string {
  let end = text.length;
  while (text[end - 1] === '\n') end--;
  const trimmed = text.slice(0, end);
  const unfinished = /(?:[\\|]|&&)$/.test(trimmed.trimEnd().replace(/([^&])&$/, '$1'));
  return isShell(text) && !OWN_PATH.test(text) && !unfinished && isFinished(trimmed) ? trimmed : text;
}
