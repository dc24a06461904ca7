import { uniqBy } from 'es-toolkit';
import { plainText } from '../command.ts';
import { STAND_IN } from '../formats/jinja.ts';
import { nodesOf, type Place, type ShellCommand, type ShellScript } from '../shell/parse.ts';
import { anyOf } from '../text.ts';
import { type Problem, placeholder, warning } from './problem.ts';

/** A place where a script reads a variable. */
interface VariableUse {
  name: string;
  braced: boolean;
  /** The character after it. */
  next: string;
  line: number;
  place: Place;
}

/** Set by the shell, by systemd or by cloud-init. */
const PRESET = anyOf([
  /^(?:BASH\w*|PATH|PWD|OLDPWD|IFS|PS[1-4]|PPID|E?UID|GROUPS|RANDOM|SRANDOM|SECONDS|EPOCH\w+|LINENO|FUNCNAME|PIPESTATUS|REPLY|MAPFILE)$/,
  /^(?:OPT(?:ARG|IND|ERR)|HOST(?:NAME|TYPE)|OSTYPE|MACHTYPE|SHELL|SHELLOPTS|SHLVL|COPROC\w*|TERM|LANG|LC_\w+|INVOCATION_ID|_)$/,
]);
/** Set by a login, which user data does not have. */
const LOGIN = /^(?:HOME|USER|LOGNAME|SUDO_USER)$/;
const SETS_ITS_ARGUMENTS =
  /^(?:read|mapfile|readarray|getopts|declare|typeset|local|export|readonly|let|unset|wait)$/;
/** Files that set only upper-case names. */
const ENVIRONMENT_FILE = /(?:-release|profile|bashrc|environment|\/activate|\/nvm\.sh|\/env)$|\/profile\.d\//;
const NEEDS_HOME =
  /^git config (?:-\S+ )*--global|^(?:php \S{0,60})?composer(?:\.phar)? [a-z]|^go (?:build|install|get|run|mod)\b/;
const installsComposer = ({ name, args, pipedFrom }: ShellCommand) =>
  name === 'php' &&
  (args[0] === 'composer-setup.php' || pipedFrom?.text.includes('getcomposer.org/installer'));
/** Variables of nginx, yum and systemd, which a file that the script loads is unlikely to set. */
const OF_CONFIG_FILES =
  /^(?:host|uri|scheme|request_uri|remote_addr|proxy_add_x_forwarded_for|http_(?:host|upgrade)|releasever|basearch|MAINPID)$/;
/** The tags of jinja and ERB. */
const TEMPLATE_TAG = /\{\{ ?(?!end|else)[a-z_][\w.]{0,60} ?(?:\|[^{}]{0,60})?\}\}|\{%-? ?(?:if|for) |<%=/;
/** Programs whose arguments may be templates of their own, or the patterns that fill one in. */
const TAKES_TEMPLATES = /\b(?:sed|awk|perl|grep|envsubst|ansible|node|helm|cloud-init)\b/;

function variableUses(script: ShellScript): VariableUse[] {
  return script.nodes.flatMap(({ node, line, place }) => {
    const use = (name: string, braced: boolean) => ({
      name,
      braced,
      next: place.source.charAt(node.end),
      line,
      place,
    });
    if (node.type === 'SimpleExpansion') return use(node.text.slice(1), false);
    if (node.type !== 'ParameterExpansion' || node.prefix) return [];
    // The shell takes the `${aws:InstanceId}` of a CloudWatch agent's config for a slice of `$aws`.
    if (node.operation?.type === 'Slice') return use(node.parameter, false);
    return node.operation ? [] : use(node.parameter, true);
  });
}

/** The names that the script gives a value anywhere, or treats as optional. */
function knownNames(script: ShellScript): Set<string> {
  const namesIn = (text: string) => text.match(/\w+/g) ?? [];
  const inTree = script.nodes.flatMap(({ node }) => {
    switch (node.type) {
      case 'Assignment':
        // `stage="${stage}"` is what Terraform's file() leaves of a template.
        return node.value.type === 'Word' && node.value.value === `\${${node.name}}` ? [] : node.name;
      case 'For':
      case 'Select':
      case 'Coproc':
        return node.name?.value ?? [];
      case 'ArithmeticWord':
        return /^\w+$/.test(node.value) ? node.value : [];
      case 'FileDescriptorVariable':
        return node.name;
      case 'ParameterExpansion':
        return (node.operation?.type === 'Default' && !LOGIN.test(node.parameter)) || node.text.includes('=')
          ? node.parameter
          : [];
      default:
        return [];
    }
  });
  const inCommands = script.commands.flatMap(({ name, args, wrappers }) => [
    ...wrappers.flatMap((word) => /^(\w+)=/.exec(word)?.[1] ?? []),
    ...(name === 'printf' && args[0] === '-v' ? namesIn(args[1] ?? '') : []),
    ...(SETS_ITS_ARGUMENTS.test(name)
      ? args.flatMap((word) => (word.includes('=$') || word.includes('="$') ? [] : (/^\w+/.exec(word) ?? [])))
      : []),
  ]);
  return new Set([...inTree, ...inCommands]);
}

/** Whether the command may set variables that cannot be seen here. */
const loadsVariables = ({ name, args }: ShellCommand) =>
  /^(?:source|\.|eval)$/.test(name) ||
  (/^(?:export|declare)$/.test(name) && args.some((word) => /^[$`]/.test(word)));

/** Returns a function that says whether a variable is surely empty where it is used. */
function emptyVariables(script: ShellScript): (use: Pick<VariableUse, 'name' | 'line' | 'place'>) => boolean {
  const known = knownNames(script);
  const loaders = script.commands.filter(loadsVariables);
  const firstLoad = loaders[0]?.line ?? Infinity;
  const firstOpenLoad = loaders.find(({ args }) => !ENVIRONMENT_FILE.test(args[0] ?? ''))?.line ?? Infinity;
  const firstAssigned = new Map(
    nodesOf(script, 'Assignment')
      .map(({ node, line }) => [node.name, line] as const)
      .toReversed(),
  );
  return ({ name, line, place }) => {
    const isSetTooLate = LOGIN.test(name) && !place.inFunction && line < (firstAssigned.get(name) ?? 0);
    if (isSetTooLate && !place.asOtherUser) return true;
    if (known.has(name) || PRESET.test(name) || `$${name}`.startsWith(STAND_IN) || place.asOtherUser)
      return false;
    if (LOGIN.test(name) || (place.inHereDocument && OF_CONFIG_FILES.test(name))) return true;
    const loadedAt = /[a-z]/.test(name) ? firstOpenLoad : firstLoad;
    return place.inFunction ? loadedAt === Infinity : line < loadedAt;
  };
}

function emptyVariable({ name, braced, line, place }: VariableUse, stopsOnUnset: boolean): Problem[] {
  if (LOGIN.test(name)) {
    const { name: program = '', writes = [] } = place.command ?? {};
    const isOnlyPrinted = /^(?:echo|printf|logger)$/.test(program) && writes.length === 0;
    const message = `${name} is not set under cloud-init, so this ${stopsOnUnset ? 'ends the script' : 'is empty'}.`;
    const fix = name === 'HOME' ? 'Put `export HOME=/root` first, or write the path out.' : 'Name the user.';
    return isOnlyPrinted && !stopsOnUnset ? [] : [warning('home-unset', message, fix, line)];
  }
  if (braced && !place.inHereDocument) return [placeholder(line, true)];
  // An upper-case name may come from the environment, which an image can add to.
  if (!place.inHereDocument && !/[a-z]/.test(name)) return [];
  const message = place.inHereDocument
    ? 'The here-document is not quoted, so the shell replaces this variable, which nothing sets, with nothing.'
    : 'Nothing sets this variable, so it is empty.';
  const fix = place.inHereDocument
    ? "If it is meant for the file, write \\$ or quote the closing word: <<'EOF'. If it is a placeholder, render the template."
    : 'Set it first. If it is meant for another program, write \\$ or use single quotes.';
  return [warning(braced ? 'unrendered-template' : 'unset-variable', message, fix, line)];
}

/** Variables that are empty when they are read, and template syntax that the shell takes for its own. */
export function variableProblems(script: ShellScript, environment: string[]): Problem[] {
  const isEmpty = emptyVariables(script);
  const stopsOnUnset =
    /^#!.* -[a-z]{0,6}u/.test(script.text) ||
    script.commands.some(({ text }) => /^set .*(?:-[a-zA-Z]{0,6}u|nounset)/.test(text));
  const uses = variableUses(script);
  // A script that tests a variable knows that it may be empty.
  const tested = new Set(uses.filter(isTestOfPresence).map(({ name }) => name));
  const reported = new Set(environment);
  const empty = uses.flatMap((use) => {
    // User data gets no arguments, so `$1` in a here-document is meant for the file.
    const isName =
      /^[A-Za-z_]/.test(use.name) ||
      (/^[1-9@]$/.test(use.name) && use.place.inHereDocument && !use.place.inFunction && !use.place.subshell);
    if (!isName || reported.has(use.name) || tested.has(use.name) || !isEmpty(use)) return [];
    const problems = emptyVariable(use, stopsOnUnset);
    if (problems.length > 0) reported.add(use.name);
    return problems;
  });
  return [
    ...empty,
    // A template that was not rendered has `$${` on many lines, and one fix for all.
    ...uniqBy(uses.flatMap(doubleDollar), ({ rule, line }) => (rule === 'double-dollar' ? line : rule)),
    ...script.commands.flatMap(doubleDollarInAwk),
    ...withoutHome(script, isEmpty),
    ...templateSyntax(script),
  ];
}

function isTestOfPresence({ braced, place }: VariableUse): boolean {
  const { name = '', args = [] } = place.command ?? {};
  const isTest = place.isTested === true && /^(?:\[|test|)$/.test(name);
  // `[ "${enabled}" = true ]` is how a template's placeholder is often used.
  return isTest && (!braced || name === '' || args.includes('-n') || args.includes('-z'));
}

function doubleDollar({ name, next, line }: VariableUse): Problem[] {
  if (name !== '$' || !/[A-Za-z({1-9?]/.test(next)) return [];
  if (next === '{') return [placeholder(line)];
  const message =
    '$$ is the process id, so this is not the variable or command that follows. Terraform unescapes only $${.';
  return [warning('double-dollar', message, 'Write one $.', line)];
}

function doubleDollarInAwk({ name, args, line }: ShellCommand): Problem[] {
  if (!/^[gm]?awk$/.test(name) || !args.some((word) => /print[f(]? ?\$\$(?:\d|NF)/.test(word))) return [];
  const message = 'To awk, $$1 is the field whose number is in field 1. Terraform unescapes only $${.';
  return [warning('double-dollar', message, 'Write one $.', line)];
}

function withoutHome({ commands, text }: ShellScript, isEmpty: ReturnType<typeof emptyVariables>): Problem[] {
  if (/COMPOSER_HOME|GOCACHE|GIT_CONFIG_GLOBAL/.test(text)) return [];
  const message = 'This program needs HOME, which is not set under cloud-init.';
  return commands
    .filter(
      (command) =>
        (NEEDS_HOME.test(plainText(command)) || installsComposer(command)) &&
        !command.wrappers.includes('sudo') &&
        isEmpty({ ...command, name: 'HOME' }),
    )
    .slice(0, 1)
    .map(({ line }) => warning('home-unset', message, 'Put `export HOME=/root` first.', line));
}

/** `${a.b}`, which no shell accepts, and `{{ name }}`. Here-documents may hold the templates of other programs. */
function templateSyntax(script: ShellScript): Problem[] {
  const refused = nodesOf(script, 'ParameterExpansion').filter(({ node }) =>
    /^\$\{(?:\{|[A-Za-z_]\w{0,60}(?:[.(]|::[A-Z]))/.test(node.text),
  );
  // To the shell, Terraform's `${cluster-name}` is `$cluster` with a default.
  const assigned = new Set(nodesOf(script, 'Assignment').map(({ node }) => node.name));
  const dashed = nodesOf(script, 'ParameterExpansion').filter(
    ({ node }) => /^\$\{[a-z]{2,30}-[a-z][a-z-]{1,60}\}$/.test(node.text) && !assigned.has(node.parameter),
  );
  const tagged = script.commands.filter(
    ({ text, place }) =>
      !place.parsedLate &&
      !TAKES_TEMPLATES.test(text) &&
      TEMPLATE_TAG.test(text.replace(/("[^"]*")|'[^']*'/g, '$1')),
  );
  return [...refused, ...dashed, ...tagged].map(({ line }) => placeholder(line));
}

/** Returns a function that replaces each variable in a text with the value that the script last writes for it. */
export function valueFiller(values: ReadonlyMap<string, string>): (text: string) => string {
  const fill = (text: string) =>
    text
      .replace(
        /\$\{(\w+)\}|\$(\w+)/g,
        (use, braced, plain) => values.get(braced ?? plain)?.slice(0, 200) ?? use,
      )
      .slice(0, 4000);
  return (text) => fill(fill(text));
}
