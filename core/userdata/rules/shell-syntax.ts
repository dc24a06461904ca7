import type { HereDoc, SyntaxNode } from 'unbash';
import { STAND_IN } from '../formats/jinja.ts';
import { nodesOf, type PlacedNode, type ShellCommand, type ShellScript } from '../shell/parse.ts';
import { matchAt } from '../text.ts';
import { error, note, type Problem, type ScriptContext, warning } from './problem.ts';

/** The parser's messages that quote nothing but keywords and operators. Others may quote a secret. */
const SAFE_TO_SHOW =
  /^(?:expected|unterminated) |^unexpected token '(?:[;&|(){}<>]{1,3}|newline|fi|then|else|elif|do|done|esac|in)'$/;

const BASH_BUILTINS = /^(?:source|declare|typeset|let|pushd|popd|shopt|mapfile|readarray|disown)$/;

/** Mistakes at which the shell stops, and here-documents that take in the commands after them. */
export function syntaxProblems(script: ShellScript): Problem[] {
  const heredocs = nodesOf(script, 'HereDoc').flatMap(unclosedHeredoc);
  // A shell reads no further than an `exit`, which is how an installer carries its archive.
  const readsItself = script.commands.find(({ text }) => /^(?:tail|sed|awk) .*\$\{?0\b/.test(text));
  const end = script.commands.find(
    ({ name, wrappers, branches, subshell, place, line }) =>
      (name === 'exit' || wrappers[0] === 'exec') &&
      !subshell &&
      ((branches.length === 0 && place.depth <= 3) || line >= (readsItself?.line ?? Infinity)),
  );
  const mistakes = [...parserErrors(script), ...extendedGlobs(script), ...strayBrackets(script)].filter(
    ({ line = 0 }) => !end || line <= end.line,
  );
  // Later mistakes mostly follow from the first.
  const first = mistakes.find(({ severity }) => severity === 'error') ?? mistakes[0];
  const slips = script.commands.filter(({ line }) => !end || line <= end.line).flatMap(typingSlip);
  return [...heredocs, ...(first ? [first] : slips)];
}

/** Commands that the shell parses, but not as they were meant. */
function typingSlip({ name, args, wrappers, text, line, place }: ShellCommand): Problem[] {
  const report = (cause: string, fix: string) => [
    warning('shell-syntax', `This command fails: ${cause}.`, fix, line),
  ];
  if ((name === '[' && args.at(-1)?.endsWith(']') && args.at(-1) !== ']') || /^\[[$"!-]/.test(text))
    return report('a bracket of the test touches the word beside it', 'Put spaces inside the brackets.');
  if (name === '[' && !args.includes(']') && !text.includes(STAND_IN))
    return report('the test has no closing bracket', 'Close it before any && or ||: [ a ] && [ b ].');
  const isSpaced =
    (/^[A-Za-z]\w+$/.test(name) &&
      args[0] === '=' &&
      !/^(?:echo|printf|tr|cut|grep|expr|test)$/.test(name)) ||
    (name === 'export' && args[1] === '=');
  if (isSpaced) return report('with a space before =, nothing is assigned', 'Write NAME=value.');
  if (/^\$[A-Za-z_]\w{0,60}=/.test(text) && wrappers.length === 0 && !text.startsWith(STAND_IN))
    return report('with a $ before the name, nothing is assigned', 'Write NAME=value.');
  if (/^--?[a-z][\w-]{0,40}(?:[ =]|$)/.test(text) && wrappers.length === 0 && !place.isApproximate)
    return report(
      'a flag is taken for a program',
      'End the line above with a backslash, with no comment between.',
    );
  if (/ \\[ \t]$/.test(text))
    return report('a blank after the backslash keeps it from continuing the line', 'Remove the blank.');
  const unquoted = text.replace(/"[^"]*"|'[^']*'/g, '');
  if (
    !/^(?:echo|printf|logger)$/.test(name) &&
    / (?:[\u2013\u2014]-?[a-z]|[\u2018\u201c])|\u00a0/.test(unquoted)
  )
    return report(
      'it has a typographic dash, quote or space, which the shell takes for a letter',
      'Type it again in ASCII.',
    );
  if (/[ /=]<[A-Za-z][\w-]{2,40}>[^ >]/.test(unquoted))
    return report('the shell takes a <placeholder> for two redirections', 'Fill it in.');
  return [];
}

function parserErrors(script: ShellScript): Problem[] {
  return nodesOf(script, 'Script').flatMap(({ node, place, line }) => {
    const [first] = node.errors ?? [];
    if (!first || node.errors?.some(({ message }) => message.startsWith('maximum '))) return [];
    const cause = SAFE_TO_SHOW.test(first.message) ? first.message : 'a word is out of place';
    const at =
      node.source === undefined ? place.lineOf(Math.min(first.pos, place.source.trimEnd().length)) : line;
    const fix = 'Check the quotes, brackets and keywords on and above this line. `bash -n` finds it too.';
    return place.parsedLate
      ? warning('shell-syntax', `This command fails with a syntax error: ${cause}.`, fix, at)
      : error('shell-syntax', `The shell stops here with a syntax error: ${cause}.`, fix, at);
  });
}

/** The parser skips a `(` after a program's name that no `)` follows, as in `print("a"`. The shell does not. */
function strayBrackets(script: ShellScript): Problem[] {
  return nodesOf(script, 'Command').flatMap(({ node: { name }, line, place }) => {
    if (!name || !matchAt(/[ \t]{0,80}\(/y, place.source, name.end)) return [];
    const message = "The shell stops here with a syntax error: unexpected token '('.";
    return (place.parsedLate ? warning : error)(
      'shell-syntax',
      message,
      'Remove the bracket, or quote it.',
      line,
    );
  });
}

/** The parser takes `!(a)` as a pattern. A script's bash does so only after `shopt -s extglob`. */
function extendedGlobs(script: ShellScript): Problem[] {
  if (script.text.includes('extglob')) return [];
  return nodesOf(script, 'Command').flatMap(({ node, line, place }) => {
    const hasPattern = node.args.some(
      (word) => word.type === 'Word' && word.parts?.some(({ type }) => type === 'ExtendedGlob'),
    );
    const message =
      'The shell stops with a syntax error: a pattern such as !(name) is not turned on in a script.';
    const fix = 'Put `shopt -s extglob` on an earlier line, or quote the brackets.';
    return hasPattern ? (place.parsedLate ? warning : error)('shell-syntax', message, fix, line) : [];
  });
}

function unclosedHeredoc({
  node: { delimiter, body, closing },
  line,
  place,
}: PlacedNode<HereDoc>): Problem[] {
  const word = delimiter?.value;
  if (!word) return [];
  const lines = body.text.split('\n');
  // Bash lets `EOF)` end both the here-document and its substitution.
  if (!closing && place.subshell && lines.at(-1) === word) return [];
  // The body may be a script with a here-document of its own.
  const innerOpening = lines.findIndex((text) => /^[^#]*?<<-? ?\\?["']?([\w-]+)/.exec(text)?.[1] === word);
  const paddedClosing = lines.findIndex((text) => text.trim() === word);
  const hasBlanks = paddedClosing >= 0 && (innerOpening < 0 || paddedClosing < innerOpening);
  const endsWithNext = innerOpening >= 0 && paddedClosing < 0;
  if (closing && !hasBlanks && !endsWithNext) return [];
  const message = hasBlanks
    ? 'The line that should end this here-document has blanks around it, so the commands after it become part of the text.'
    : `This here-document ${closing ? 'ends only where the next one should' : 'never ends'}, so the commands after it become part of its text.`;
  return [
    warning(
      'unclosed-heredoc',
      message,
      'Put its closing word alone on a line, with no spaces before or after it.',
      line,
    ),
  ];
}

/** What the node is called, if it is bash syntax that dash lacks. */
function bashSyntax(node: SyntaxNode, source: string): string | false | undefined {
  switch (node.type) {
    case 'TestCommand':
      return '[[ ]]';
    case 'ArithmeticCommand':
    case 'ArithmeticFor':
      return '(( ))';
    case 'ArrayValue':
      return 'arrays';
    case 'HereString':
      return '<<<';
    case 'ProcessSubstitution':
      return '<( )';
    case 'AnsiCQuoted':
      return "$'…'";
    case 'BraceExpansion':
      return '{a,b}';
    case 'Select':
      return 'select';
    case 'Replace':
    case 'Slice':
    case 'CaseModification':
      return 'this kind of substitution';
    case 'Function':
      return (
        source.startsWith('function', node.pos) &&
        /\s/.test(source.charAt(node.pos + 8)) &&
        'the keyword function'
      );
    case 'Redirect':
      return node.operator.startsWith('&') && '&>';
    case 'Pipeline':
      return node.operators.includes('|&') && '|&';
    case 'SimpleExpansion':
      return /^\$(?:RANDOM|EUID|BASH_SOURCE|PIPESTATUS)$/.test(node.text) && node.text;
    case 'Assignment':
      return node.append && '+=';
    default:
      return undefined;
  }
}

function bashCommand(name: string, args: string[]): string | false {
  if (name === 'set') return args.includes('pipefail') && 'pipefail';
  if (name === '[' || name === 'test') return args.includes('==') && '== in a test';
  if (name === 'trap') return args.includes('ERR') && 'trap ERR';
  if (name === 'read') return args.some((word) => /^-r?[adnst]/.test(word)) && 'this option of read';
  if (name === 'echo') return /^-n?en?$/.test(args[0] ?? '') && 'echo -e';
  return BASH_BUILTINS.test(name) && name;
}

/** Bash's own syntax and commands, in what runs under `sh`. */
export function bashisms({ nodes, commands }: ShellScript, { shIsBash }: ScriptContext): Problem[] {
  const uses = [
    ...nodes.map(({ node, line, place }) => ({
      what: place.shell === 'sh' && bashSyntax(node, place.source),
      line,
    })),
    ...commands.map(({ name, args, wrappers, line, place }) => ({
      what: place.shell === 'sh' && wrappers.length === 0 && bashCommand(name, args),
      line,
    })),
  ];
  return uses.flatMap(({ what, line }) => {
    if (!what) return [];
    const message = `This runs under /bin/sh, which on Debian and Ubuntu is dash and does not have ${what}.`;
    const fix =
      what === 'source'
        ? 'Write a dot in place of source.'
        : 'Run it with bash: #!/bin/bash, or [bash, -c, "…"] in runcmd.';
    return (shIsBash ? note : warning)('bashism', message, fix, line);
  });
}
