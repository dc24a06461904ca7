import type { ScriptCommand } from '../command.ts';
import { STAND_IN } from '../formats/jinja.ts';
import { batchCommands, powerShellCommands } from '../powershell/commands.ts';
import { type PowerShellTokens, scanPowerShell } from '../powershell/tokens.ts';
import { anyOf, inSequence, lineFinder, lineOfMatch, matchAt } from '../text.ts';
import type { Part } from '../types.ts';
import { asList, asMapping } from '../values.ts';
import { fetchedCodeProblems } from './fetched.ts';
import { metadataProblems } from './metadata.ts';
import { error, type Problem, placeholder, type ScriptContext, warning } from './problem.ts';
import { rebootProblems } from './reboot.ts';
import { rerunProblems } from './rerun.ts';
import { valueFiller } from './shell-variables.ts';

const LINUX_COMMAND =
  /^(?:sudo|systemctl|yum|dnf|apt|apt-get|amazon-linux-extras|chmod|chown|useradd|usermod|export|source|fi|\/(?:etc|usr|opt|bin)\/.*)$/;
/** Uses of names that PowerShell has too, in a way that only a Linux shell takes. */
const LINUX_USAGE = /^(?:service \S+ (?:re)?start|rm -(?:rf|fr) |cat (?:> ?\S+ )?<<)/;
const LINUX_PATH = /^\/(?:etc|usr|var|opt|home|tmp)\//;
const FILE_COMMAND = /^(?:cd|cat|cp|mv|rm|mkdir|tee|touch|sed|ln|(?:Set|Add|Get)-Content|Out-File)$/i;

/** PowerShell's own variables. */
const AUTOMATIC =
  /^(?:_|\d+|args|input|error|home|host|pid|pwd|profile|true|false|null|this|matches|lastexitcode|myinvocation|executioncontext|ps\w+|\w+preference)$/;

/** A variable with any properties, or a subexpression. */
const VARIABLE = /\$(?:[\w:]{1,80}(?:\.\w{1,40}){0,4}|\{[^}]{1,80}\}|\([$\w:.-]{1,80}\))/;
const STRING = /"[^"$`\n]*(?:\$[\w:{}][^"$`\n]*){0,2}"|'[^'\n]*'/;
/** An argument of a program: a word, a switch, or a flag that is none of PowerShell's operators. */
const ARGUMENT = anyOf([
  /\/[a-z]|--[a-z]|[a-z]{3,40}(?:\s|$)|\$[a-z]|"/,
  /-(?![ci]?(?:eq|ne|[gl][te]|(?:not)?(?:like|match|contains|in)|replace|split)\b|(?:join|is|isnot|as|b?(?:and|x?or|not)|sh[lr]|f)\b)[a-z]/,
]);

/** A statement that starts with a value, where a program was meant. */
const VALUE_AS_COMMAND = anyOf(
  [
    inSequence([/^(?:\$[\w:]+ ?= ?)?/, VARIABLE, /\\|\/[a-z]/]),
    inSequence([/^/, anyOf([STRING, /\$[\w:]+/]), / +/, ARGUMENT]),
  ],
  'i',
);

function commandProblems(commands: ScriptCommand[], script: string, context: ScriptContext): Problem[] {
  const assigned = commands.flatMap(({ name, args: [operator, value, more] }) =>
    name.startsWith('$') && operator === '=' && value && !more ? [[name.slice(1), value] as const] : [],
  );
  return [
    ...linuxCommands(commands, script),
    ...metadataProblems(commands, script, valueFiller(new Map(assigned))),
    ...rebootProblems(commands, context),
    ...rerunProblems(commands),
    ...fetchedCodeProblems(commands),
  ];
}

function linuxCommands(commands: ScriptCommand[], script: string): Problem[] {
  const first = commands.find(
    ({ name, args, text, writes, pipedFrom }) =>
      (LINUX_COMMAND.test(name) && args[0] !== '=') ||
      LINUX_USAGE.test(text) ||
      (pipedFrom && /^(?:ba)?sh$/.test(name)) ||
      writes.some(({ path }) => LINUX_PATH.test(path)) ||
      (FILE_COMMAND.test(name) && args.some((word) => LINUX_PATH.test(word))),
  );
  const line =
    first?.line ?? lineOfMatch(script.slice(0, 200), /(?<![^\n])#!\/(?:usr\/)?bin\/(?:env )?(?:ba)?sh/);
  const message = 'This is a Linux command or path, in a script that Windows runs.';
  return line
    ? [
        warning(
          'linux-on-windows',
          message,
          'Write it for Windows. For a Linux image, use #!/bin/bash and no tags.',
          line,
        ),
      ]
    : [];
}

function syntaxProblems(script: string, { mistake }: PowerShellTokens, commands: ScriptCommand[]): Problem[] {
  const report = (cause: string, fix: string, line: number) => [
    error(
      'powershell-syntax',
      `PowerShell cannot parse the script, so no line of it runs: ${cause}.`,
      fix,
      line,
    ),
  ];
  const misread = commands.find(
    ({ text, isSwitchLabel, followsBlock }) =>
      VALUE_AS_COMMAND.test(text) &&
      !text.includes(STAND_IN) &&
      !isSwitchLabel &&
      !followsBlock &&
      !/^\S+ in\b/i.test(text),
  );
  if (misread)
    return report(
      'a statement starts with a variable or a string where a program is meant',
      'Put & in front to run it, and quote a path that holds a variable.',
      misread.line,
    );
  const fix = 'Check the quotes and brackets on and above this line.';
  return mistake ? report(mistake.cause, fix, lineFinder(script)(mistake.offset)) : [];
}

/** `${name}` with no `$name` anywhere that could set it, which is what Terraform's `file()` leaves of a template. */
function placeholders(script: string, { variables }: PowerShellTokens, commands: ScriptCommand[]): Problem[] {
  if (commands.some(({ name }) => /^(?:\.|iex|Invoke-Expression|(?:Set|New)-Variable)$/i.test(name)))
    return [];
  const lineOf = lineFinder(script);
  const uses = variables.flatMap((offset) => {
    const [written, braced, plain] =
      matchAt(/\$(?:\{(\w+)\}|(?:(?:script|global|local):)?(\w+))/iy, script, offset) ?? [];
    if (!written) return [];
    const isAssigned =
      matchAt(/[ \t]*(?:[-+]?=(?![ \t]*"?\$\{)|in\b)/y, script, offset + written.length) !== null;
    const isCopied =
      !braced &&
      matchAt(/[ \t]*=[ \t]*"?\$\{(\w+)\}/y, script, offset + written.length)?.[1]?.toLowerCase() ===
        plain?.toLowerCase();
    return {
      name: (braced ?? plain ?? '').toLowerCase(),
      offset,
      braced: braced !== undefined,
      sets: isAssigned || (!braced && !isCopied),
      isCopied,
    };
  });
  const set = new Set(uses.filter(({ sets }) => sets).map(({ name }) => name));
  const copied = new Set(uses.filter(({ isCopied }) => isCopied).map(({ name }) => name));
  const outVariables = new Set(script.toLowerCase().match(/(?<=variable )\b\w+/g));
  return uses
    .filter(
      ({ name, braced }) =>
        braced && (copied.has(name) || !set.has(name)) && !AUTOMATIC.test(name) && !outVariables.has(name),
    )
    .map(({ offset }) => placeholder(lineOf(offset), true));
}

function doubleDollar({ text, line }: ScriptCommand): Problem[] {
  // Single quotes keep dollars as they are, and a password may well have two.
  if (!/(?:^|[ "(])\$\$[A-Za-z]/.test(text.replace(/("[^"]*")|'[^']*'/g, '$1'))) return [];
  const message =
    '$$ is a variable of its own, so this is not the one that follows. Terraform unescapes only $${.';
  return [warning('double-dollar', message, 'Write one $.', line)];
}

/** `Install-Module` asks whether to trust the gallery. */
function untrustedGallery(commands: ScriptCommand[], script: string): Problem[] {
  if (/-InstallationPolicy|PSDefaultParameterValues/i.test(script)) return [];
  const message =
    'This asks whether to trust the repository. There is no console to answer, so it fails or hangs.';
  return commands
    .filter(({ text }) => /^Install-Module /i.test(text) && !/ -Force| @\w/i.test(text))
    .map(({ line }) => warning('no-assume-yes', message, 'Add -Force.', line));
}

/** `"{{ name }}"` as a whole argument. In a format string, `{{` is a brace. */
const templateTags = (commands: ScriptCommand[]): Problem[] =>
  commands
    .filter(
      ({ args, text }) =>
        args.some((word) => /^\{\{ ?[a-z_][\w.]{0,60} ?\}\}$/.test(word)) &&
        !/replace| -f |match|like/i.test(text),
    )
    .map(({ line }) => placeholder(line));

function unansweredPrompt(script: string): (command: ScriptCommand) => Problem[] {
  const isAnsweredForAll = /allowGlobalConfirmation/i.test(script);
  const message = 'Chocolatey asks for confirmation. There is no console to answer, so it aborts.';
  return ({ text, line }) =>
    !isAnsweredForAll &&
    /^choco (?:install|upgrade) /i.test(text) &&
    !/ -[a-z]{0,4}y| --(?:yes|confirm)| [$@]/i.test(text)
      ? [warning('no-assume-yes', message, 'Add -y.', line)]
      : [];
}

export function powerShellProblems(script: string, context: ScriptContext): Problem[] {
  const scanned = scanPowerShell(script);
  const commands = powerShellCommands(script, scanned.tokens);
  return [
    ...syntaxProblems(script, scanned, commands),
    ...placeholders(script, scanned, commands),
    ...templateTags(commands),
    ...untrustedGallery(commands, script),
    ...commands.flatMap(doubleDollar),
    ...commands.flatMap(unansweredPrompt(script)),
    ...commandProblems(commands, script, context),
  ];
}

export function batchProblems(script: string, context: ScriptContext): Problem[] {
  const commands = batchCommands(script);
  // Batch has no `${name}` of its own.
  const unfilled = commands.filter(
    ({ text }) => /\$\{\w{1,60}\}/.test(text) && !/powershell|pwsh/i.test(text),
  );
  return [...unfilled.map(({ line }) => placeholder(line)), ...commandProblems(commands, script, context)];
}

/** The problems of the scripts in the `executeScript` tasks of EC2Launch v2. */
export function launchTaskProblems({ value, positions }: Part): Problem[] {
  return asList(asMapping(value).tasks).flatMap((task, taskIndex) =>
    asList(asMapping(task).inputs).flatMap((input, index) => {
      const { type, content, frequency } = asMapping(input);
      if (typeof content !== 'string') return [];
      const check = type === 'batch' ? batchProblems : powerShellProblems;
      const { line: first = 1, literal = false } =
        positions?.get(`tasks.${taskIndex}.inputs.${index}.content`) ?? {};
      return check(content, { everyBoot: frequency === 'always', shIsBash: false }).map(
        ({ line = 1, ...problem }) => ({
          ...problem,
          line: literal ? first + line - 1 : first,
        }),
      );
    }),
  );
}
