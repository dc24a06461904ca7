import { indexOrEnd, matchAt } from '../text.ts';

const HEREDOC = /<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|[^\s;&|<>()'"])+)/y;

/**
 * Whether every quote, substitution and here-document of a script is closed. Every comparison asks this, so it
 * does without the shell parser, which only lint loads.
 */
export function isFinished(text: string): boolean {
  /** The characters that will close the open quotes and substitutions. */
  const open: string[] = [];
  const heredocs: RegExpExecArray[] = [];
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    const inside = open.at(-1);
    if (character === '\\') at++;
    else if (character === inside) open.pop();
    else if (text.startsWith('$(', at)) {
      open.push(')');
      at++;
    } else if (inside === '"') continue;
    else if (character === '"' || character === '`') open.push(character);
    else if (character === '(' && (inside || text[at - 1] === '<')) open.push(')');
    else if (character === "'") {
      at = text.indexOf("'", at + 1);
      if (at < 0) return false;
    } else if (character === '#' && /^[\s;]?$/.test(text.charAt(at - 1))) at = indexOrEnd(text, '\n', at) - 1;
    else if (character === '<') {
      const heredoc = matchAt(HEREDOC, text, at);
      if (heredoc) heredocs.push(heredoc);
      while (text[at + 1] === '<') at++;
    } else if (character === '\n') {
      at = heredocs.splice(0).reduce((next, heredoc) => skipHeredoc(text, next, heredoc), at + 1) - 1;
      if (at === Infinity) return false;
    }
  }
  return open.length + heredocs.length === 0;
}

/** The offset after the closing line, or `Infinity` if there is none. */
function skipHeredoc(text: string, from: number, [, stripsTabs, word = '']: RegExpExecArray): number {
  const delimiter = word.replace(/["'\\]/g, '');
  for (let at = from; at < text.length; ) {
    const end = indexOrEnd(text, '\n', at);
    const line = text.slice(at, end);
    if ((stripsTabs ? line.replace(/^\t+/, '') : line) === delimiter) return Math.min(end + 1, text.length);
    at = end + 1;
  }
  return Infinity;
}
