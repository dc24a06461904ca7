import { commandWords } from './command-words.ts';
import { commandSecrets } from './commands.ts';
import { spanToHide } from './harmless-values.ts';
import { namedSecrets } from './named.ts';
import { type Span, splitLines, type TextLine } from './span.ts';
import { isPowerShellCode } from './values.ts';
import { readWord } from './words.ts';

/** A literal given to a variable, in shell, PowerShell or batch. */
const ASSIGNMENT = /(?<![^\s;"'])(?:(\w{1,60})=|\$(\w{1,60}) ?= ?)(?!["']?[$`(\s])/g;
const USE = /\$\{(\w+)\}|\$(\w+)|%(\w+)%/g;
const FUNCTION = /^[ \t]*(?:function +(\w{1,60})|(\w{1,60}) ?\(\))/;
/** Put before a variable's name to make a literal of it, which the other finders then judge by its place. */
const STAND_IN = 'literal0';
const ENDS_IN_STAND_IN = new RegExp(`(?:^|:)${STAND_IN}(\\w+)$`);

/** Where a variable gets a literal. The second parameter of a function `f` is the variable `f_2`. */
interface LiteralAssignment {
  name: string;
  at: number;
}

/** Finds a literal whose own name suggests no secret, but which reaches a secret's place through a variable or a parameter. */
export function variableSecrets(text: string): Span[] {
  const lines = splitLines(text);
  const sources = [...assignments(text), ...callArguments(lines)].sort((a, b) => a.at - b.at);
  const kinds = secretUses(lines, new Set(sources.map(({ name }) => name)));
  const spans: Span[] = [];
  for (const { name, at } of sources) {
    if (!kinds.has(name) || at < (spans.at(-1)?.end ?? 0)) continue;
    spans.push(...spanToHide(text, readWord(text, at), 'secret', kinds.get(name)));
  }
  return spans;
}

function assignments(text: string): LiteralAssignment[] {
  const isLiteral = ({ 0: written, 2: powershell, index }: RegExpExecArray) =>
    !powershell || !isPowerShellCode(text, index + 1 + powershell.length, index + written.length);
  return [...text.matchAll(ASSIGNMENT)]
    .filter(isLiteral)
    .map(({ 0: written, 1: shell, 2: powershell = '', index }) => ({
      name: shell ?? powershell,
      at: index + written.length,
    }));
}

const definedFunction = ({ text }: TextLine) => FUNCTION.exec(text)?.slice(1).join('');

/** The arguments in calls of the script's own functions. */
function callArguments(lines: TextLine[]): LiteralAssignment[] {
  const functions = new Set(lines.flatMap((line) => definedFunction(line) ?? []));
  if (functions.size === 0) return [];
  const calls = lines.filter((line) => !definedFunction(line));
  return calls.flatMap((line) =>
    commandWords(line.text).flatMap(([program, ...words]) => {
      if (!program || !functions.has(program.text)) return [];
      return words.map(({ start, quote = '' }, index) => ({
        name: `${program.text}_${index + 1}`,
        at: line.start + start - quote.length,
      }));
    }),
  );
}

/** The kind of secret that each of these variables is used as, if any. */
function secretUses(lines: TextLine[], names: Set<string>): Map<string | undefined, string | undefined> {
  let scope: string | undefined;
  const filled = lines.map((line) => {
    scope = definedFunction(line) ?? scope;
    return line.text.replace(USE, (use, braced, plain, batch) => {
      const written = braced ?? plain ?? batch;
      const name = /^\d$/.test(written) ? `${scope}_${written}` : written;
      return names.has(name) ? STAND_IN + name : use;
    });
  });
  const uses = filled.filter((line) => line.includes(STAND_IN)).join('\n');
  const nameIn = ({ start, end }: Span) =>
    ENDS_IN_STAND_IN.exec(uses.slice(start, Math.min(end, start + 200)))?.[1];
  const found = [...namedSecrets(uses), ...commandSecrets(uses)].filter(({ kind }) => kind);
  return new Map(found.map((span) => [nameIn(span), span.kind]));
}
