import { parse, TomlError } from 'smol-toml';
import { fault } from '../faults.ts';
import { checkLimit } from '../limits.ts';
import type { Part, Value } from '../types.ts';
import { canonical } from '../values.ts';

const STRING_OR_COMMENT = /"""[\s\S]*?(?:"""|$)|'''[\s\S]*?(?:'''|$)|"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'|#[^\n]*/g;

/** Times, and inline tables with a line break or a trailing comma, which TOML 1.0 refuses. */
const VERSION_DEPENDENT = /\d:\d|\d{4}-\d\d-\d\d|\{[^{}\n]*\n|,[ \t]*\}/;

/** Text that is copied from a web page may have no-break spaces, which no editor shows. */
function invalidAt(line: number, text: string): Part['fault'] {
  const syntax = text.split('\n')[line - 1]?.replace(STRING_OR_COMMENT, '');
  if (!syntax?.includes('\u00a0')) return fault('invalid-toml', { line });
  const message = 'The TOML is invalid (a no-break space stands for a plain one), so no setting is applied.';
  return fault('invalid-toml', { line, message, fix: 'Replace the no-break spaces with plain ones.' });
}

export function readToml(text: string): Pick<Part, 'value' | 'canonical' | 'fault'> {
  checkLimit('values', text.match(/[=,.[]/g)?.length ?? 0);
  let value: Value;
  try {
    value = parse(text, { integersAsBigInt: true }) as Value;
  } catch (error) {
    return { fault: invalidAt(error instanceof TomlError ? error.line : 1, text) };
  }
  const crlfInString = text.includes('\r') && /"""|'''/.test(text);
  const doubtful =
    crlfInString || /\\[ex]/.test(text) || VERSION_DEPENDENT.test(text.replace(STRING_OR_COMMENT, '""'));
  const fingerprint = canonical(value);
  return { value, canonical: doubtful ? undefined : fingerprint };
}
