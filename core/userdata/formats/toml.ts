import { parse, TomlError } from 'smol-toml';
import { fault } from '../faults.ts';
import { checkLimit } from '../limits.ts';
import type { Part, Value } from '../types.ts';
import { canonical } from '../values.ts';

const STRING_OR_COMMENT = /"""[\s\S]*?(?:"""|$)|'''[\s\S]*?(?:'''|$)|"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'|#[^\n]*/g;

/** Times, and inline tables with a line break or a trailing comma, which TOML 1.0 refuses. */
const VERSION_DEPENDENT = /\d:\d|\d{4}-\d\d-\d\d|\{[^{}\n]*\n|,[ \t]*\}/;

export function readToml(text: string): Pick<Part, 'value' | 'canonical' | 'fault'> {
  checkLimit('values', text.match(/[=,.[]/g)?.length ?? 0);
  let value: Value;
  try {
    value = parse(text, { integersAsBigInt: true }) as Value;
  } catch (error) {
    return { fault: fault('invalid-toml', { line: error instanceof TomlError ? error.line : 1 }) };
  }
  const crlfInString = text.includes('\r') && /"""|'''/.test(text);
  const doubtful =
    crlfInString || /\\[ex]/.test(text) || VERSION_DEPENDENT.test(text.replace(STRING_OR_COMMENT, '""'));
  const fingerprint = canonical(value);
  return { value, canonical: doubtful ? undefined : fingerprint };
}
