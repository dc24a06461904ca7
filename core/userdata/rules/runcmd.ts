import { type ShellCommand, shellCommands } from '../shell/commands.ts';
import type { CloudConfig, Value } from '../types.ts';
import { asMapping, isMapping } from '../values.ts';
import { shellProblems } from './commands.ts';
import { shellPlaceholders } from './placeholders.ts';
import { error, type Problem, warning } from './problem.ts';

const STOPS_ON_ERROR = /^set\s(?:.*\s)?-(?:\w*e|\w*o errexit)|^trap\s.*\bERR\b/;
const CANNOT_FAIL =
  /^(?:echo|printf|true|:|export|set|sleep|date|logger|exit|fi|done|esac|\})(?:\s|$)|^\w+=|^\)?$/;
const STARTS_SHELL = /^(?:\S*\/)?(?:ba|da)?sh(?: -\w+| pipefail)* -\w*c$/;

/** A command as a line of cloud-init's script. `undefined` for one that it refuses. */
export function toShell(command: Value): string | undefined {
  if (command === null || typeof command === 'string') return command ?? '';
  if (!Array.isArray(command)) return undefined;
  const words = command.map((word) => (isMapping(word) ? '' : String(word)));
  const scriptAt = words.findIndex((word) => /^-\w*c$/.test(word)) + 1;
  // As a subshell, the commands of `[sh, -c, ...]` can be read, and their settings stay their own.
  if (STARTS_SHELL.test(words.slice(0, scriptAt).join(' '))) return `( ${words[scriptAt] ?? ''}\n)`;
  return words.map((word) => (/^[\w./=:-]+$/.test(word) ? word : `'${word.replaceAll("'", '')}'`)).join(' ');
}

/** Problems in the commands of a cloud-config. */
export function commandProblems({ value, positions }: CloudConfig, key: 'runcmd' | 'bootcmd'): Problem[] {
  const commands = asMapping(value)[key] ?? [];
  const invalid = (path: string, cause: string, fix: string): Problem[] => [
    error('invalid-command', `${cause}, so none of ${key} runs.`, fix, positions?.get(path)?.line),
  ];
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
  const script = scripts.join('\n');
  const problems = [
    ...shellProblems(script),
    ...shellPlaceholders(script),
    ...(key === 'runcmd' ? hiddenFailure(script) : []),
  ];
  return problems.map((problem) => ({ ...problem, line: sourceLines[(problem.line ?? 1) - 1] }));
}

function hiddenFailure(script: string): Problem[] {
  const commands = shellCommands(script);
  // A chain of `&&` or `|` gives one exit code, and so does a subshell. Nothing in the last one is hidden.
  const last = commands.findLastIndex(({ after, subshell }, index) => {
    const inSameSubshell = subshell !== undefined && subshell === commands[index - 1]?.subshell;
    return (after === '\n' || after === ';') && !inSameSubshell;
  });
  const handled = new Set(commands.filter(({ guarded }) => guarded).map(({ line }) => line));
  const stopsOnError = ({ text, subshell }: ShellCommand) =>
    subshell === undefined && STOPS_ON_ERROR.test(text);
  const mayFail = ({ text, line }: ShellCommand) => !CANNOT_FAIL.test(text) && !handled.has(line);
  const first = commands.slice(0, last).find((command) => stopsOnError(command) || mayFail(command));
  if (!first || stopsOnError(first)) return [];
  const message = 'runcmd carries on after a command fails, and reports only the last exit code.';
  return [warning('runcmd-hides-failures', message, 'Make `set -e` its first item.', first.line)];
}
