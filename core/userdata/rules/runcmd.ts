import { STAND_IN } from '../formats/jinja.ts';
import { parseShell, type ShellCommand, type ShellScript } from '../shell/parse.ts';
import { programName } from '../shell/wrappers.ts';
import type { CloudConfig, Value } from '../types.ts';
import { asMapping, isMapping } from '../values.ts';
import { error, note, type Problem, type ScriptContext, warning } from './problem.ts';
import { shellProblems } from './shell.ts';

const STOPS_ON_ERROR = /^set\s(?:.*\s)?-(?:\w*e|\w*o errexit)|^trap\s.*\bERR\b/;
const CANNOT_FAIL = /^(?:echo|printf|true|:|export|set|sleep|date|logger|exit|sh|bash|dash|)$/;
const OPERATOR = /^(?:[|;&<]|&&|\|\||[\d&]?>>?(?:&\d|\/\S+)?)$/;
/** Programs that take a script, a pattern or an operator of their own as an argument. */
const READS_SYNTAX =
  /^(?:(?:ba|da|z)?sh|su|runuser|ssh|eval|find|expr|test|\[|[gm]?awk|sed|grep|perl|python[\d.]*|tr|cut|jq|envsubst|docker|tmux|watch)$/;

/** Programs whose first argument is a subcommand or a flag. */
const TAKES_SINGLE_WORDS =
  /^(?:systemctl|service|apt(?:-get)?|yum|dnf|snap|docker|git|aws|ch(?:mod|own)|user(?:add|mod))$/;
/** A variable, a substitution, a home folder or a wildcard. */
const EXPANSION = /^\$\{?[A-Za-z_]|[=/ ]\$\{?[A-Z_]{2}|\$\(|^`.+`$|^~\/|^\/\S*\*|^\*\.\w+$/;

const wordsOf = (command: Value[]) => command.map((word) => (isMapping(word) ? '' : String(word)));

/** A command as a line of cloud-init's script, which quotes each word of a list. `undefined` for one that it refuses. */
export function toShell(command: Value): string | undefined {
  if (command === null || typeof command === 'string') return command ?? '';
  if (!Array.isArray(command)) return undefined;
  const quoted = (word: string) => (/^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return wordsOf(command).map(quoted).join(' ');
}

/** Problems in the commands of a cloud-config. */
export function commandProblems(
  { value, positions }: CloudConfig,
  key: 'runcmd' | 'bootcmd',
  context: ScriptContext,
): Problem[] {
  const commands = asMapping(value)[key] ?? [];
  const invalid = (path: string, cause: string, fix: string): Problem[] => [
    error('invalid-command', `${cause}, so none of ${key} runs.`, fix, positions?.get(path)?.line),
  ];
  if (commands === STAND_IN) return [];
  if (!Array.isArray(commands)) return invalid(key, `${key} is not a list`, 'Start each command with "- ".');
  const scripts = commands.map(toShell);
  const refused = scripts.indexOf(undefined);
  if (refused >= 0) {
    const fix = 'Quote the whole command. Unquoted, ": " makes a mapping and `true` a boolean.';
    return invalid(`${key}.${refused}`, 'YAML reads this command as something other than text', fix);
  }
  // All commands form one script, so an `if` may span several of them.
  const sourceLines = scripts.flatMap((script = '', index) => {
    const { line = 1, literal = false } = positions?.get(`${key}.${index}`) ?? {};
    return script.split('\n').map((_, offset) => (literal ? line + offset : line));
  });
  const script = parseShell(scripts.join('\n'), 'sh');
  const problems =
    key === 'runcmd'
      ? [...shellProblems(script, context), ...hiddenFailure(script)]
      : shellProblems(script, context, ['INSTANCE_ID']);
  return [
    ...problems.map((problem) => ({ ...problem, line: sourceLines[(problem.line ?? 1) - 1] })),
    ...commands.flatMap((command, index) =>
      Array.isArray(command)
        ? shellSyntaxInList(wordsOf(command), positions?.get(`${key}.${index}`)?.line)
        : [],
    ),
  ];
}

function shellSyntaxInList(words: string[], line?: number): Problem[] {
  const names = words.map(programName);
  const takesOperators = names.some((name) =>
    /^(?:find|expr|test|\[|eval|ssh|tr|cut|awk|tmux|watch)$/.test(name),
  );
  const expands = (word: string) => EXPANSION.test(word.replaceAll(STAND_IN, ''));
  const [program = '', first = '', script = '', ...rest] = [names[0], ...words.slice(1)];
  // In `[sh, -c, echo, ready]` the script is `echo` alone.
  const isScriptSplit =
    /^(?:ba)?sh$/.test(program) && first === '-c' && /^[\w./-]+$/.test(script) && rest.length > 0;
  const needsShell =
    isScriptSplit ||
    // Without -c, the shell looks for a file of that name.
    (/^(?:ba)?sh$/.test(program) && /^[\w./]+ /.test(first)) ||
    (/^(?:sed|grep)$/.test(program) && /^\/[\w./-]*\*[\w.*-]*$/.test(words.at(-1) ?? '')) ||
    (TAKES_SINGLE_WORDS.test(program) && /^[\w-]+ /.test(first)) ||
    (program === 'echo' && words.some((word) => / >>? ?\//.test(word))) ||
    /^[\w./-]+ /.test(words[0] ?? '') ||
    /^\w+=/.test(words[0] ?? '') ||
    (!takesOperators && words.some((word) => OPERATOR.test(word))) ||
    (!names.some((name) => READS_SYNTAX.test(name)) && words.some(expands));
  const message =
    'The items of a list are quoted one by one, so no shell reads the spaces, operators, variables or wildcards in them.';
  return needsShell ? [warning('runcmd-list-form', message, 'Write the command as one string.', line)] : [];
}

function hiddenFailure({ commands, nodes }: ShellScript): Problem[] {
  // The exit code of the last statement is the one that is reported.
  const last = nodes.findLast(({ node, place }) => node.type === 'Statement' && place.depth === 1)?.node;
  const lastStart = nodes.findIndex(({ node }) => node === last);
  const earlier = nodes.slice(0, Math.max(lastStart, 0)).filter(({ node }) => node.type === 'Command').length;
  const handled = new Set(commands.filter(({ guarded }) => guarded).map(({ line }) => line));
  const stopsOnError = ({ text, subshell }: ShellCommand) =>
    subshell === undefined && STOPS_ON_ERROR.test(text);
  const mayFail = ({ name, line }: ShellCommand) => !CANNOT_FAIL.test(name) && !handled.has(line);
  const first = commands.slice(0, earlier).find((command) => stopsOnError(command) || mayFail(command));
  if (!first || stopsOnError(first)) return [];
  const message = 'runcmd carries on after a command fails, and reports only the last exit code.';
  return [note('runcmd-hides-failures', message, 'Make `set -e` its first item.', first.line)];
}
