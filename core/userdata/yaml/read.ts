import { Composer, type ErrorCode, type YAMLError } from 'yaml';
import { fault } from '../faults.ts';
import type { Spend } from '../limits.ts';
import { lineFinder } from '../text.ts';
import type { Part } from '../types.ts';
import { canonical } from '../values.ts';
import { construct, type Dialect } from './construct.ts';
import { scan, type YamlRefusal } from './tokens.ts';

/** PyYAML refuses these anywhere, comments included. */
const FORBIDDEN = /[^\t\n -~\x85\xa0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

/** Line breaks in YAML 1.1 but not in 1.2, and a BOM after the start. */
const AMBIGUOUS = /[\x85\u2028\u2029\ufeff]/;

/** The parser's own messages quote the content, which may be secret. */
const CAUSES: Partial<Record<ErrorCode, Omit<YamlRefusal, 'offset'>>> = {
  BAD_INDENT: { cause: 'the indentation is wrong', fix: 'Line up the items of each list and mapping.' },
  BAD_DQ_ESCAPE: {
    cause: 'a backslash in double quotes is no escape',
    fix: 'Use single quotes or a | block.',
  },
  BAD_SCALAR_START: { cause: 'a value starts with a reserved character', fix: 'Quote the value.' },
  BLOCK_AS_IMPLICIT_KEY: {
    cause: 'a value holds ": ", or a key is indented too far',
    fix: 'Quote the value, or correct the indentation.',
  },
};
const SYNTAX = {
  cause: 'its syntax is wrong',
  fix: 'Check the quotes, brackets and indentation on and above that line.',
};

/** Text that is copied from a web page may have a no-break space in its indentation, or after a dash or a key. */
const MISPLACED_SPACE = /^[ -]{0,80}(?:\w[\w-]{0,60}:)?\u00a0/;
const NO_BREAK_SPACE = {
  cause: 'a no-break space stands for a plain one',
  fix: 'Replace the no-break spaces with plain ones.',
};

function causeOf({ code, pos: [offset] }: YAMLError, text: string): Omit<YamlRefusal, 'offset'> {
  const fromLineStart = text.slice(text.slice(0, offset).lastIndexOf('\n') + 1);
  return MISPLACED_SPACE.test(fromLineStart) ? NO_BREAK_SPACE : (CAUSES[code] ?? SYNTAX);
}

/** PyYAML needs no indent inside brackets or before a block's `|`, and no space before a comment. */
function mayBeAccepted({ message, pos }: YAMLError, text: string): boolean {
  if (/sufficiently indented/.test(message)) return closesBracket(text.slice(pos[0]));
  if (/Comments must be separated|more-indented leading empty lines/.test(message)) return true;
  return /^ *[|>][-+\d]* *(?:#|$)/m.test(text);
}

function closesBracket(rest: string): boolean {
  let depth = 1;
  return (rest.match(/[[\]{}]/g) ?? []).some((bracket) => {
    depth += '[{'.includes(bracket) ? 1 : -1;
    return depth === 0;
  });
}

/** Reads YAML under PyYAML's rules. The value has a `canonical` form only if it is certain. */
export function readYaml(
  written: string,
  spend: Spend,
  dialect: Dialect = 'python',
): Pick<Part, 'value' | 'canonical' | 'positions' | 'fault'> {
  const text = written.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const lineOf = lineFinder(text);
  const refused = ({ offset, cause, fix }: YamlRefusal) => {
    const message = `The YAML is invalid (${cause}), so all of it is ignored.`;
    return { fault: fault('invalid-yaml', { message, fix, line: lineOf(offset) }) };
  };
  const forbidden = text.search(FORBIDDEN);
  if (forbidden >= 0)
    return refused({ offset: forbidden, cause: 'it holds a control character', fix: 'Remove it.' });

  const scanned = scan(text, spend);
  const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false });
  const [document, second] = composer.compose(scanned.tokens, true, text.length);
  const error = document?.errors[0];
  const ambiguous = AMBIGUOUS.test(text) || scanned.doubt !== undefined;
  if ((error || second || scanned.refusal) && ambiguous) return {};
  if (error && mayBeAccepted(error, text)) return {};
  // Go's parser allows tabs and question marks where PyYAML does not.
  if (scanned.refusal && dialect === 'python') return refused(scanned.refusal);
  if (error) return refused({ offset: error.pos[0], ...causeOf(error, text) });
  if (second && dialect === 'python') {
    return refused({
      offset: second.range[0],
      cause: 'it has a second document',
      fix: 'Remove the --- line.',
    });
  }

  const { value, positions, refusal, doubt } = construct(document?.contents ?? null, {
    text,
    dialect,
    spend,
    lineOf,
  });
  if (refusal) return ambiguous ? {} : refused(refusal);
  const certain = !ambiguous && !second && !scanned.refusal && doubt === undefined;
  return { value, positions, canonical: certain ? canonical(value) : undefined };
}
