import { CST, Lexer, Parser } from 'yaml';
import { checkLimit, type Spend } from '../limits.ts';
import { matchAt } from '../text.ts';

/** A place where PyYAML gives up on the whole document. */
export interface YamlRefusal {
  offset: number;
  cause: string;
  fix: string;
}

export interface YamlTokens {
  tokens: CST.Token[];
  refusal?: YamlRefusal;
  /** The offset of the first construct that PyYAML may read another way. */
  doubt?: number;
}

const TAB = { cause: 'a tab stands outside quotes', fix: 'Use spaces.' };
const QUESTION_MARK = { cause: 'a ? stands unquoted inside [ ] or { }', fix: 'Quote the value.' };
const UNCLOSED = { cause: 'a quote is not closed', fix: 'Close the quote, or escape the one inside it.' };

/** Parses within the limits, and notes the tokens on which YAML 1.2 and PyYAML disagree. */
export function scan(text: string, spend: Spend): YamlTokens {
  const scanned: YamlTokens = { tokens: [] };
  const parser = new Parser();
  let flowDepth = 0;
  let previous: string | null = null;
  let inBlockScalar = false;

  for (const source of lex(text)) {
    spend('tokens');
    const offset = parser.offset;
    // The lexer puts a marker before the text of each unquoted scalar.
    const isText: boolean = previous === 'scalar';
    const textType: string = inBlockScalar ? 'block-text' : 'plain';
    const type: string | null = isText ? textType : CST.tokenType(source);
    if (isText) inBlockScalar = false;
    if (type === 'block-scalar-header') inBlockScalar = true;
    if (type === 'flow-seq-start' || type === 'flow-map-start') flowDepth++;
    if (type === 'flow-seq-end' || type === 'flow-map-end') flowDepth--;

    const settled = scanned.refusal || scanned.doubt !== undefined;
    const quote = type?.endsWith('quoted-scalar') && !settled && unclosedQuote(text, offset, source);
    const gluedToAnchor = previous === 'anchor' && /^[[{]/.test(source);
    if (quote === 'refused') {
      scanned.refusal = { offset, ...UNCLOSED };
    } else if ((type === 'space' || type === 'plain') && source.includes('\t')) {
      scanned.refusal ??= { offset: offset + source.indexOf('\t'), ...TAB };
    } else if (type === 'plain' && flowDepth > 0 && source.indexOf('?') > 0) {
      scanned.refusal ??= { offset, ...QUESTION_MARK };
    } else if (quote || gluedToAnchor || isDoubtful(type, source, flowDepth > 0)) {
      scanned.doubt ??= offset;
    }
    previous = type;

    scanned.tokens.push(...parser.next(source));
    checkLimit('depth', parser.stack.length);
  }
  scanned.tokens.push(...parser.end());
  return scanned;
}

/** The lexemes, with the dash in `[tar, xf, -]` marked as text, which is how PyYAML reads it. */
function* lex(text: string): Generator<string> {
  const lexemes = new Lexer().lex(text);
  let previous = '';
  for (const source of lexemes) {
    const next = source === '-' && previous !== CST.SCALAR ? lexemes.next().value : undefined;
    previous = next ?? source;
    if (next === undefined) yield source;
    else if (next === ']' || next === '}') yield* [CST.SCALAR, source, next];
    else if (next !== CST.SCALAR) yield* [source, next];
    else {
      // Before a comma, the lexer gives an empty scalar.
      previous = source + lexemes.next().value;
      yield* [CST.SCALAR, previous];
    }
  }
}

/** A whole quoted scalar, from its opening quote. */
const QUOTED = /"(?:[^"\\]|\\[\s\S])*"|'(?:[^']|'')*'(?!')/y;

/** What a quoted scalar is to PyYAML, where the lexer has ended it in another place. */
function unclosedQuote(text: string, offset: number, source: string): 'refused' | 'doubtful' | undefined {
  const length = matchAt(QUOTED, text, offset)?.[0].length;
  if (length === source.length) return undefined;
  // PyYAML does not need the later lines of a quoted scalar to be indented.
  return length && matchAt(/ *(?:[#,\]}\n]|$)/y, text, offset + length) ? 'doubtful' : 'refused';
}

function isDoubtful(type: string | null, source: string, inFlow: boolean): boolean {
  switch (type) {
    case 'directive-line':
    case 'explicit-key-ind':
    case 'byte-order-mark':
      return true;
    case 'anchor':
    case 'alias':
      return !/^.[\w-]+$/.test(source);
    case 'double-quoted-scalar':
      return /\\\n[ \t]*\n/.test(source);
    case 'plain':
      return inFlow && /^[?:]/.test(source);
    default:
      return false;
  }
}
