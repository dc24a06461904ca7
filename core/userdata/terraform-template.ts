import { STAND_IN } from './formats/jinja.ts';
import { lineFinder, matchAt } from './text.ts';

/** A guess at what a Terraform template renders. */
export interface SampleRendering {
  text: string;
  /** For each of its lines, the line of the template. */
  sourceLines: number[];
}

/** Text to copy, an expression (`${…}`) or a directive (`%{…}`), at its offset in the template. */
interface TemplatePiece {
  type: 'text' | 'expression' | 'directive';
  text: string;
  offset: number;
}

const PLAIN_TEXT = /[^$%\n]+\n?|\$\$\{|%%\{|[$%](?!\{)|\n/y;

/** The offset after the brace that closes the one at `from`. Expressions hold strings, which hold expressions. */
function closingBrace(template: string, from: number): number {
  const open: string[] = [];
  for (let at = from; at < template.length; at++) {
    const character = template.charAt(at);
    const inString = open.at(-1) === '"';
    if (inString && character === '\\') at++;
    else if (character === open.at(-1)) open.pop();
    else if (character === '"') open.push('"');
    else if (character === '{' && (!inString || /[$%]/.test(template.charAt(at - 1)))) open.push('}');
    if (open.length === 0) return at + 1;
  }
  return template.length;
}

function toPieces(template: string): TemplatePiece[] {
  const pieces: TemplatePiece[] = [];
  for (let offset = 0; offset < template.length; ) {
    const plain = matchAt(PLAIN_TEXT, template, offset)?.[0];
    const end = plain ? offset + plain.length : closingBrace(template, offset + 1);
    const text = template.slice(offset, end);
    if (plain)
      pieces.push({ type: 'text', text: /^(?:\$\$|%%)\{$/.test(text) ? text.slice(1) : text, offset });
    else {
      // A `~` strips the blanks on its side, up to and with one line break.
      const previous = pieces.at(-1);
      if (text[2] === '~' && previous?.type === 'text') previous.text = previous.text.trimEnd();
      pieces.push({ type: text.startsWith('$') ? 'expression' : 'directive', text, offset });
    }
    offset =
      !plain && text.endsWith('~}') ? end + (matchAt(/[ \t\r]*\n?/y, template, end)?.[0].length ?? 0) : end;
  }
  return pieces;
}

/**
 * Guesses at what `templatefile()` renders: once with the first branch of each `if`, and once with its `else`.
 * Nothing is evaluated. In all but a script, an expression with a line to itself stands for no text.
 */
export function renderTerraformSamples(template: string): SampleRendering[] {
  const pieces = toPieces(template);
  const lineOf = lineFinder(template);
  const isScript = /^\s*(?:#!|<powershell>|<script>)/i.test(template);
  const hasOwnLine = ({ offset, text }: TemplatePiece) =>
    /(?:^|\n)[ \t]*$/.test(template.slice(Math.max(0, offset - 80), offset)) &&
    matchAt(/[ \t\r]{0,80}(?:\n|$)/y, template, offset + text.length);

  function render(takesElse: boolean): SampleRendering {
    const sample: SampleRendering = { text: '', sourceLines: [] };
    const withElse = ifsWithElse(pieces);
    /** For each open `if`, whether its text is left out. */
    const skipping: boolean[] = [];
    let atLineStart = true;
    for (const piece of pieces) {
      const keyword = keywordOf(piece);
      if (keyword === 'if') skipping.push(skipping.at(-1) === true || (takesElse && withElse.has(piece)));
      else if (keyword === 'else') skipping.splice(-1, 1, skipping.at(-2) === true || !takesElse);
      else if (keyword === 'endif') skipping.pop();
      if (piece.type === 'directive' || skipping.at(-1)) continue;
      const text = piece.type === 'text' ? piece.text : !isScript && hasOwnLine(piece) ? '' : STAND_IN;
      if (text === '') continue;
      if (atLineStart) sample.sourceLines.push(lineOf(piece.offset));
      sample.text += text;
      atLineStart = text.endsWith('\n');
    }
    return sample;
  }
  const [first, second] = [render(false), render(true)];
  return first.text === second.text ? [first] : [first, second];
}

const keywordOf = ({ type, text }: TemplatePiece) =>
  type === 'directive' ? /^%\{~?\s*(\w+)/.exec(text)?.[1] : undefined;

function ifsWithElse(pieces: TemplatePiece[]): Set<TemplatePiece | undefined> {
  const open: TemplatePiece[] = [];
  const found = new Set<TemplatePiece | undefined>();
  for (const piece of pieces) {
    const keyword = keywordOf(piece);
    if (keyword === 'if') open.push(piece);
    else if (keyword === 'else') found.add(open.at(-1));
    else if (keyword === 'endif') open.pop();
  }
  return found;
}
