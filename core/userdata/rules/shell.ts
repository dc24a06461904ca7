import { plainText } from '../command.ts';
import { nodesOf, parseShell, type Shell, type ShellCommand, type ShellScript } from '../shell/parse.ts';
import { anyOf } from '../text.ts';
import { CLOUD_CONFIG } from './cloud-config-shape.ts';
import { deadlocks } from './deadlocks.ts';
import { fetchedCodeProblems } from './fetched.ts';
import { metadataProblems } from './metadata.ts';
import { note, type Problem, type ScriptContext, warning } from './problem.ts';
import { rebootProblems } from './reboot.ts';
import { rerunProblems } from './rerun.ts';
import { bashisms, syntaxProblems } from './shell-syntax.ts';
import { valueFiller, variableProblems } from './shell-variables.ts';

/** The shell that a script's `#!` line names. With no such line it is `sh`. */
export const shellOf = (script: string): Shell => (/^#!.*bash/.test(script) ? 'bash' : 'sh');

/** Every problem of a script, `runcmd` or `bootcmd`. `environment` names the variables that cloud-init gives it. */
export function shellProblems(
  script: ShellScript,
  context: ScriptContext,
  environment: string[] = [],
): Problem[] {
  const otherFormat = wrongFormat(script);
  if (otherFormat) return [otherFormat, ...riskyCommands(script)];
  const { commands, text } = script;
  const assigned = nodesOf(script, 'Assignment').flatMap(({ node: { name, value } }) =>
    value.type === 'Word' && !/\$\(|`/.test(value.text) ? [[name, value.value] as const] : [],
  );
  const withValues = valueFiller(new Map(assigned));
  return [
    ...syntaxProblems(script),
    ...bashisms(script, context),
    ...variableProblems(script, environment),
    ...metadataProblems(commands, text, withValues),
    ...unansweredPrompts(script, withValues),
    ...commands.flatMap(bareSu),
    ...deadlocks(script, context),
    ...skippedSignal(script),
    ...rebootProblems(commands, context),
    ...riskyCommands(script),
  ];
}

/** The notes on a script: what is dangerous to run twice, and code that is run straight from the network. */
function riskyCommands(script: ShellScript): Problem[] {
  const tests = [
    ...script.commands.flatMap(({ name, args, line }) =>
      name === '[' || name === 'test' ? { operator: args[0], file: args[1], line } : [],
    ),
    ...nodesOf(script, 'TestUnary').map(({ node, line }) => ({
      operator: node.operator,
      file: node.operand.value,
      line,
    })),
  ];
  const testedFiles = new Map(
    tests
      .filter(({ operator }) => operator === '-e' || operator === '-f')
      .map(({ line, file = '' }) => [line, file]),
  );
  return [...rerunProblems(script.commands, testedFiles), ...fetchedCodeProblems(script.commands)];
}

/** The problems of a script that `write_files` saves. Who runs it, and with what environment, is not known. */
export function writtenScriptProblems(text: string, context: ScriptContext): Problem[] {
  const script = parseShell(text, shellOf(text));
  const syntax = syntaxProblems(script).map((problem): Problem => ({ ...problem, severity: 'warning' }));
  return [
    ...syntax,
    ...bashisms(script, context),
    ...metadataProblems(script.commands, text, String),
    ...unansweredPrompts(script, String),
    ...riskyCommands(script),
  ];
}

const OTHER_FORMAT = anyOf([
  /^(?:Content-Type|MIME-Version|apiVersion|tasks):/,
  /^<(?:powershell|script)>|^\[settings[.\]]|^@echo off|^\{"?ignition"?:/,
  /^\$(?:ErrorAction|Progress)Preference ?=|^import (?:os|sys|json|boto3|subprocess)\b|^from [\w.]{1,60} import /,
  /^(?:Install|Import|Set|New|Get|Invoke|Write|Add|Start|Enable)-[A-Z][a-z]\w+(?:\s|$)/,
]);

/** Cloud-config, MIME, TOML, PowerShell or Python under a `#!` line. */
function wrongFormat(script: ShellScript): Problem | undefined {
  const functions = new Set(nodesOf(script, 'Function').map(({ node }) => node.name.value));
  const isCloudConfigKey = (name: string) =>
    name.endsWith(':') && Object.hasOwn(CLOUD_CONFIG.keys ?? {}, name.slice(0, -1));
  const misread = script.commands.find(
    ({ text, name, place }) =>
      !place.parsedLate && !functions.has(name) && (OTHER_FORMAT.test(text) || isCloudConfigKey(name)),
  );
  const fix = 'Remove or correct the #! line. To combine formats, give each a part of a MIME document.';
  if (!misread) return undefined;
  return warning(
    'wrong-format',
    'This is another format, but the shell runs it as commands.',
    fix,
    misread.line,
  );
}

const PROMPTS = anyOf([
  /^apt(?:-get|itude)? (?:\S+ ){0,8}(?:install|reinstall|upgrade|dist-upgrade|full-upgrade|remove|purge|autoremove|build-dep)(?: |$)/,
  /^(?:yum|dnf) (?:\S+ ){0,8}(?:install|reinstall|localinstall|groupinstall|update|upgrade|downgrade|remove|erase|autoremove|swap|distro-sync|module (?:enable|disable|reset))(?: |$)/,
  /^zypper (?:\S+ ){0,8}(?:install|in|update|up|dup|patch|remove|rm)(?: |$)/,
  /^pacman -S[yu]{0,3}(?: |$)/,
]);
/** A flag that answers, one that changes nothing, or arguments that are not known. */
const ANSWERS = anyOf([
  / -[a-zA-Z]{0,6}y| --(?:yes|assume|non-interactive|no-?confirm|dry-run|simulate|print-uris|help)/,
  /^apt.* (?:-[a-z]{0,3}qq|-q=?2|-s\b)|^zypper.* -n\b/,
  /\$\{?(?:[@*]|\w{0,40}(?:[Oo][Pp][Tt]|[Ff][Ll][Aa][Gg]|[Aa][Rr][Gg]))/,
]);

function unansweredPrompts({ commands, text }: ShellScript, withValues: (text: string) => string): Problem[] {
  if (/assume-?yes|alias (?:apt|yum|dnf)/i.test(text)) return [];
  const message = 'The package manager asks for confirmation. There is no terminal to answer, so it aborts.';
  return commands.flatMap((command) => {
    const plain = plainText(command);
    const isFed = command.place.hasInput && !command.wrappers.includes('xargs');
    return PROMPTS.test(plain) && !isFed && !ANSWERS.test(withValues(plain))
      ? warning('no-assume-yes', message, 'Add -y.', command.line)
      : [];
  });
}

/** `su - app` and the like start a shell that reads no input and ends at once. */
function bareSu(command: ShellCommand): Problem[] {
  const { name, args, wrappers, place, line } = command;
  const operands = args.filter(
    (word, index) => !word.startsWith('-') && !/^(?:-s|--shell)$/.test(args[index - 1] ?? ''),
  );
  const hasCommand = args.some((word) => /^-[a-zA-Z]{0,4}c|^--(?:session-)?command|^--$/.test(word));
  const isShell = /^(?:ba)?sh$/.test(name);
  const startsShell =
    name === 'newgrp' ||
    ((name === 'su' || name === 'runuser') && !hasCommand && operands.length <= 1) ||
    (name === 'sudo' && args.some((word) => /^-[a-zA-Z]{0,3}[is]|^--(?:login|shell)$/.test(word))) ||
    (isShell && wrappers.includes('sudo') && args.every((word) => /^-[il]$|^--login$/.test(word)));
  if (place.hasInput || !startsShell) return [];
  const user = isShell
    ? wrappers[wrappers.findIndex((word) => /^-[a-zA-Z]{0,3}u$/.test(word)) + 1 || -1]
    : (operands[0] ?? (name === 'sudo' ? args.find((word) => word.startsWith('--user=')) : undefined));
  if (user === undefined || user === 'root')
    return [note('bare-su', 'This does nothing: user data already runs as root.', 'Remove it.', line)];
  const message =
    'This starts a shell that ends at once. The lines that follow still run as root, with its groups.';
  return [warning('bare-su', message, "Give it the commands: su - USER -c '…', or a here-document.", line)];
}

/** `cfn-signal` at the end of a script that stops at its first failure. */
function skippedSignal(script: ShellScript): Problem[] {
  const { commands, text } = script;
  const signals = commands.filter(({ name, args }) => name === 'cfn-signal' || args[1] === 'signal-resource');
  const functions = new Set(nodesOf(script, 'Function').map(({ node }) => node.name.value));
  const onlyTidiesUp = (action: string) => /^(?:rm|echo|logger|umount|kill) [^;&|]*$/.test(action);
  const isTrapped = commands.some(
    ({ name, args }) =>
      name === 'trap' && args.some((word) => /^(?:ERR|EXIT|0)$/i.test(word)) && !args.some(onlyTidiesUp),
  );
  // Where an `if` or a function sends the signal, what counts is the command that hands it the exit code.
  const readsExitCode = ({ name, args, guarded, inFunction }: ShellCommand) =>
    !guarded && !inFunction && args.includes('$?') && (name === '[' || functions.has(name));
  const isIndirect = signals.some(({ guarded, inFunction }) => guarded || inFunction);
  const signal = isIndirect ? commands.findLast(readsExitCode) : signals[0];
  if (!signal || isTrapped) return [];
  let stopsOnError = /^#!.* -[a-z]{0,6}e/.test(text);
  let mayStop = false;
  for (const command of commands.slice(0, commands.indexOf(signal))) {
    const setting = command.subshell
      ? undefined
      : /^set (?:.* )?([-+])(?:[a-zA-Z]{0,6}e|[a-zA-Z]{0,6}o errexit)/.exec(command.text)?.[1];
    if (setting) stopsOnError = setting === '-';
    // Only the command whose result is signalled counts: the last one that does any work.
    else if (command.name && !command.subshell && !command.inFunction)
      mayStop = stopsOnError && !command.place.isTested && !command.guarded;
  }
  if (!mayStop) return [];
  const message =
    'Under -e a failure ends the script before cfn-signal, so only success is ever sent, and the stack waits for its timeout.';
  return [
    warning(
      'cfn-signal-skipped',
      message,
      "Signal from a trap: trap 'cfn-signal -e $? …' EXIT.",
      signal.line,
    ),
  ];
}
