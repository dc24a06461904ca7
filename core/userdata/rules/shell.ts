import { plainText } from '../command.ts';
import { nodesOf, parseShell, type Shell, type ShellCommand, type ShellScript } from '../shell/parse.ts';
import { anyOf } from '../text.ts';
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
    ...deadlocks(script),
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
export function writtenScriptProblems(text: string): Problem[] {
  const script = parseShell(text, shellOf(text));
  const syntax = syntaxProblems(script).map((problem): Problem => ({ ...problem, severity: 'warning' }));
  return [
    ...syntax,
    ...metadataProblems(script.commands, text, String),
    ...unansweredPrompts(script, String),
    ...riskyCommands(script),
  ];
}

const OTHER_FORMAT = anyOf([
  /^(?:packages|package_up(?:date|grade)|runcmd|bootcmd|write_files|users|ssh_authorized_keys|repo_up(?:date|grade)|cloud_final_modules):/,
  /^(?:Content-Type|MIME-Version|apiVersion):/,
  /^<(?:powershell|script)>|^\[settings[.\]]/,
  /^(?:Install|Import|Set|New|Get|Invoke|Write|Add|Start|Enable)-[A-Z][a-z]\w+(?:\s|$)/,
]);

/** Cloud-config, MIME, TOML or PowerShell under a `#!` line. */
function wrongFormat(script: ShellScript): Problem | undefined {
  const functions = new Set(nodesOf(script, 'Function').map(({ node }) => node.name.value));
  const misread = script.commands.find(
    ({ text, name, place }) => !place.parsedLate && !functions.has(name) && OTHER_FORMAT.test(text),
  );
  const fix = 'Remove the #! line. To combine formats, give each a part of a MIME document.';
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
  /^(?:yum|dnf) (?:\S+ ){0,8}(?:install|reinstall|localinstall|groupinstall|update|upgrade|downgrade|remove|erase|autoremove|swap)(?: |$)/,
  /^zypper (?:\S+ ){0,8}(?:install|in|update|up|dup|patch|remove|rm)(?: |$)/,
]);
/** A flag that answers, one that changes nothing, or arguments that are not known. */
const ANSWERS = anyOf([
  / -[a-zA-Z]{0,6}y| --(?:yes|assume|non-interactive|no-confirm|dry-run|simulate|print-uris|help)/,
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
  const startsShell = {
    su: !hasCommand && operands.length <= 1,
    runuser: !hasCommand && operands.length <= 1,
    newgrp: true,
    sudo: args.some((word) => /^-[a-zA-Z]{0,3}[is]|^--(?:login|shell)$/.test(word)),
    bash:
      wrappers.includes('sudo') &&
      operands.length === 0 &&
      args.every((word) => /^-[il]$|^--login$/.test(word)),
  };
  if (place.hasInput || !Object.hasOwn(startsShell, name) || !startsShell[name as keyof typeof startsShell])
    return [];
  const user =
    name === 'bash'
      ? wrappers[wrappers.findIndex((word) => /^-[a-zA-Z]{0,3}u$/.test(word)) + 1 || -1]
      : (operands[0] ?? (name === 'sudo' ? args.find((word) => word.startsWith('--user=')) : undefined));
  if (user === undefined || user === 'root')
    return [note('bare-su', 'This does nothing: user data already runs as root.', 'Remove it.', line)];
  const message =
    'This starts a shell that ends at once. The lines that follow still run as root, with its groups.';
  return [warning('bare-su', message, "Give it the commands: su - USER -c '…', or a here-document.", line)];
}

/** Units that start only after cloud-final.service, which is what runs the script. */
const AFTER_CLOUD_INIT = /^(?:(?:ecs|cloud-final)(?:\.service)?|cloud-init\.target)$/;

/** Files that cloud-init writes after the last script. */
const END_OF_BOOT = /\/boot-finished$|\/cloud-init\/result\.json$/;

function deadlocks(script: ShellScript): Problem[] {
  const { commands, text } = script;
  // The script may have taken cloud-final.service out of the unit's `After=`.
  const reorders = /After=/.test(text) && /ecs\.service/.test(text);
  const loops = script.nodes.filter(
    ({ node, place }) =>
      node.type === 'Word' && place.inLoopCondition && !place.inBackground && END_OF_BOOT.test(node.value),
  );
  const waitsForItself = (line: number) =>
    warning(
      'boot-deadlock',
      'This waits for cloud-init to finish, which waits for this script. The boot never ends.',
      'Remove it: the earlier stages have finished when a script runs.',
      line,
    );
  const blocked = commands.flatMap((command) => {
    const { name, args, inBackground, wrappers, line } = command;
    if (inBackground || wrappers.includes('timeout')) return [];
    const starts =
      args.some((word) => /^(?:start|restart|reload-or-restart)$/.test(word)) ||
      (args.includes('enable') && args.includes('--now'));
    const startsUnit =
      /^(?:systemctl|service)$/.test(name) &&
      starts &&
      !args.includes('--no-block') &&
      !reorders &&
      args.some((word) => AFTER_CLOUD_INIT.test(word));
    if (startsUnit) {
      const message =
        'This waits for a service that starts only after cloud-init, which waits for this script. The boot never ends.';
      return warning('boot-deadlock', message, 'Add --no-block to systemctl.', line);
    }
    const waits =
      name === 'cloud-init' &&
      args[0] === 'status' &&
      args.some((word) => word === '--wait' || word === '-w');
    return waits ? waitsForItself(line) : [];
  });
  return [...blocked, ...loops.map(({ line }) => waitsForItself(line))];
}

/** `cfn-signal` at the end of a script that stops at its first failure. */
function skippedSignal({ commands, text }: ShellScript): Problem[] {
  const signals = commands.filter(({ name }) => name === 'cfn-signal');
  const [signal] = signals;
  const isHandled = commands.some(
    ({ name, args }) => name === 'trap' && args.some((word) => /^(?:ERR|EXIT|0)$/i.test(word)),
  );
  if (!signal || isHandled || signals.some(({ guarded, inFunction }) => guarded || inFunction)) return [];
  let stopsOnError = /^#!.* -[a-z]{0,6}e/.test(text);
  let mayStop = false;
  for (const command of commands.slice(0, commands.indexOf(signal))) {
    const setting = command.subshell
      ? undefined
      : /^set (?:.* )?([-+])(?:[a-zA-Z]{0,6}e|[a-zA-Z]{0,6}o errexit)/.exec(command.text)?.[1];
    if (setting) stopsOnError = setting === '-';
    // Only the command whose result is signalled counts: the last one that does any work.
    else if (command.name && !command.subshell)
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
