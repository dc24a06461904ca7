import { shellCommands } from '../shell/commands.ts';
import { anyOf } from '../text.ts';
import { type Problem, warning } from './problem.ts';

/** In a command: a substitution that a shell refuses, Terraform's `$${`, or the tags of jinja and ERB. */
const IN_COMMAND = anyOf([
  /(?<!\\)\$\{(?:\{|[A-Za-z_]\w{0,60}[.(])|(?<!\\)\$\$\{\w/,
  /\{\{ ?(?!end|else)[a-z_][\w.]{0,60} ?(?:\|[^{}]{0,60})?\}\}|\{%-? ?(?:if|for) |<%=/,
]);
/** Programs whose arguments may be templates of their own, or the patterns that fill one in. */
const TAKES_TEMPLATES = /\b(?:sed|awk|perl|grep|envsubst|ansible|node|helm)\b/;

export const placeholder = (line: number): Problem =>
  warning(
    'unrendered-template',
    'This looks like a placeholder that was not filled in.',
    'Render the template first.',
    line,
  );

/** Placeholders in shell commands. Here-documents are left alone: they often hold the templates of other programs. */
export function shellPlaceholders(script: string): Problem[] {
  const commands = shellCommands(script);
  const loadsVariables = commands.some(({ text }) => /^(?:source|\.|eval|export \S*\$\()/.test(text));
  const mentioned = new Set(script.match(/(?<![\w$]|\$\{)\w+|\b(?<=\$\{)\w+(?=:?=)/g));
  // `${cluster_name}`, set nowhere, is what Terraform's `file()` leaves of a template.
  const isUnset = ([, name = '']: RegExpExecArray) => !loadsVariables && !mentioned.has(name);
  return commands.flatMap(({ text, line }) => {
    if (TAKES_TEMPLATES.test(text)) return [];
    const expanded = text.replace(/("[^"]*")|'[^']*'/g, '$1');
    const unset = [...expanded.matchAll(/(?<!\\)\$\{([a-z][a-z\d_]+)\}/g)].some(isUnset);
    return unset || IN_COMMAND.test(expanded) ? placeholder(line) : [];
  });
}
