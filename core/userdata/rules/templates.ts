import { anyOf, lineFinder } from '../text.ts';
import type { Part, Value } from '../types.ts';
import { asMapping } from '../values.ts';
import { error, type Problem, placeholder, warning } from './problem.ts';
import { lineAt } from './shape.ts';
import { verbatimLines } from './verbatim.ts';

const RULE = 'unrendered-template';

/** Template syntax that no shell accepts. A plain `${VAR}` is shell, and is left alone. */
const UNRENDERED = anyOf(
  [
    /\$\{ ?(?:var|local|module|self|(?:aws|random|tls)_\w{1,60})\.[a-z_]/,
    // Only what Terraform has under these: Filebeat has `${path.config}` and `${data.host}`, and JavaScript anything.
    /\$\{ ?(?:path\.(?:module|root|cwd)|each\.(?:key|value)|count\.index|terraform\.workspace)\b/,
    /\$\{ ?data\.(?:[a-z]{2,20}_\w{1,60}|external|http)\.[\w-]{1,80}[.[]/,
    /\$\{ ?(?:coalesce|jsonencode|yamlencode|base64encode|join|indent|file|templatefile)\(/,
    /%\{~? ?(?:if |for |(?:endif|endfor|else) ?~?\})/,
    /\$\{(?:AWS::\w|Token\[)|\{\{resolve:/,
  ],
  'g',
);
/** The same, but other programs have it too: Spring has `${local.server.port}`, and the AWS CLI passes `{{resolve:` on. */
const ALSO_OF_OTHER_PROGRAMS = /^(?:\$\{ ?(?:local\.(?:server|management)|self)\.|\{\{resolve:)/;
/** The instance data that cloud-init gives to a template. */
const JINJA_DATA = /\{\{-? ?(?:v1|ds)\.\w/g;
/** Also the syntax of programs that user data sets up, such as Ansible, so only the simplest use counts. */
const PLACEHOLDER =
  /^[ \t]*(?:export )?\w{1,60}=["']?(?:\{\{ ?[a-z_]\w{0,60} ?\}\}|<%=[^\n%]{1,80}%>)["']?\r?$/gm;

/** A top-level setting of a cloud-config, where no shell expands anything. */
const SETTING =
  /^(?!final_message|runcmd|bootcmd|write_files)\w{1,60}:.{0,200}(?:\{\{ ?[a-z_]\w* ?\}\}|\$\{\w+\})/gm;

/** A key of a user, or the whole content of a file, that is only a `${name}`. */
const WHOLE_VALUE =
  /(?<=authorized.keys:\r?\n {0,20}- ["']?|\bcontent: ["']?)\$\{[a-z][\w-]{0,60}\}["']?\r?$/gm;

/** What a value turns into when the code that builds user data prints it too early, or prints the wrong thing. */
const PRINTED_OBJECT = anyOf(
  [
    /Promise \{ <pending> \}|<(?:coroutine object|function) [\w.<>]{1,100} at 0x[\da-f]{4}/,
    // A Python string with no `f` before it, or a Ruby one in single quotes.
    /:\/\/\{[a-z_]{1,40}\.[a-z_][\w.]{1,80}\}|=#\{[a-z_][\w.]{1,60}\}/,
    /\[object (?:Object|Promise)\]|<[\w.]{1,200} object at 0x[\da-f]{4}|%![sdv]\(|\{0xc0[\da-f]{6}/,
    /Calling (?:\[to(?:String|JSON)\]|__str__|\[ToString\]) on an \[?Output|Pulumi\.Output`1|com\.pulumi\.core\.\w/,
    /[$#]\{TfToken\[|#\{Token\[|-1\.888\d{6,16}e\+289/,
    /\bOutputImpl ?\{|\bsoftware\.amazon\.awscdk\.[\w.$]{1,200}@[\da-f]{4}|[ =/]\{ ?["']Ref["']: ?["']|[=/]!(?:Ref|GetAtt) /,
    /:\/\/(?:undefined[/:.]|None[/:])|\.undefined\.amazonaws| undefined(?::\/|\.(?:efs|dkr)\.)/,
    /(?:--region |--stack |^(?:export |echo "?)?[A-Z_]{1,60}="?)undefined\b/,
  ],
  'gm',
);

/** A `${name}` with lower case in it, as a whole single-quoted word or setting, where no shell expands it. */
const QUOTED_VARIABLE = /[ =]'(?:[A-Z_]{1,60}=)?\$\{([A-Z]{0,4}[a-z]\w{1,60})\}'/g;
/** The same as a line of an environment file. */
const ENVIRONMENT_VARIABLE = /^[ \t]{0,40}(?:export )?[A-Z_]{1,60}="?\$\{([A-Z]{0,4}[a-z]\w{1,60})\}"?\r?$/gm;
/** Programs that fill in `${name}` themselves, or hand it to a shell. */
const EXPANDS_VARIABLES = /\b(?:envsubst|dpkg-query|awk|perl|eval|trap|ssh|alias|replace)\b| -[a-z]{0,4}c '/i;

/** The lines on which quotes keep a `${name}` as it is, though the text has no variable of that name. */
function quotedVariables({ text }: Part, verbatim: ReturnType<typeof verbatimLines>): number[] {
  const lineOf = lineFinder(text);
  const lines = text.split('\n');
  const mentioned = new Set(text.replace(/\$\{\w{1,61}\}/g, '').match(/(?<![\w-])\w+(?![\w-])/g));
  // A script that is written out may load its variables when it runs.
  const loadsVariables = /^[ \t]{0,40}(?:source|\.) /m.test(text);
  const inFiles = [...text.matchAll(ENVIRONMENT_VARIABLE)].filter(
    ({ index }) => !loadsVariables && verbatim.has(lineOf(index)),
  );
  // Inside double quotes, single ones are only text.
  const inWords = [...text.matchAll(QUOTED_VARIABLE)].filter(
    ({ index }) =>
      !text
        .slice(Math.max(0, index - 300), index)
        .split('\n')
        .at(-1)
        ?.includes('"') && !loadsVariables,
  );
  const numbers = [...inFiles, ...inWords]
    .filter(([, name = '']) => !mentioned.has(name))
    .map(({ index }) => lineOf(index));
  return [...new Set(numbers)].filter((line) => {
    const written = lines[line - 1] ?? '';
    return verbatim.get(line) !== 'template' && !/^\s*#/.test(written) && !EXPANDS_VARIABLES.test(written);
  });
}

/** The paths of the texts in a parsed document that hold a `${name}`. */
function variablePaths(value: Value | undefined, path: string[]): string[][] {
  if (typeof value === 'string') return /\$\{[\w-]{1,60}\}/.test(value) ? [path] : [];
  const children = Array.isArray(value) ? [...value.entries()] : Object.entries(asMapping(value));
  return children.flatMap(([key, child]) => variablePaths(child, [...path, String(key)]));
}

/** The lines of a cloud-config's lists that hold a `${name}`, although nothing expands one there. */
const variablesInLists = ({ value, positions }: Part): number[] =>
  ['users', 'groups', 'packages', 'mounts', 'ssh_authorized_keys']
    .flatMap((key) => variablePaths(asMapping(value)[key], [key]))
    // An SSH key may come with a command, which a shell runs.
    .filter((path) => path[0] !== 'users' || path.length <= 3)
    .map((path) => lineAt(positions, path) ?? 1);

/** A setting of nodeadm or Bottlerocket whose value holds a `${name}`. */
const DATA_SETTING = /^[ \t]{0,40}(?:- |[\w."-]{1,80} ?[:=] ).{0,200}\$\{[a-z][\w-]{0,60}\}/gm;

function printedObject(line: number): Problem {
  const message =
    'Code that built this user data, such as CDK or Pulumi, turned an object into text in place of its value.';
  return warning(
    RULE,
    message,
    "Use the object's property. In Pulumi, build the text with interpolate or apply.",
    line,
  );
}

/** The line up to this offset, without the strings that end before it. */
const openTextBefore = (text: string, offset: number) =>
  (
    text
      .slice(Math.max(0, offset - 300), offset)
      .split('\n')
      .at(-1) ?? ''
  ).replace(/"[^"]*"|'[^']*'/g, '');

const inComment = (text: string, offset: number) => /^[^"']*\s# /.test(openTextBefore(text, offset));
const inSingleQuotes = (text: string, offset: number) => /^[^"']*'/.test(openTextBefore(text, offset));

/** Template syntax that was not filled in, in a part of any kind. */
export function templateProblems(part: Part): Problem[] {
  const { text, kind } = part;
  const lineOf = lineFinder(text);
  const lines = text.split('\n');
  const verbatim = verbatimLines(part);
  const find = (pattern: RegExp, counts = (_offset: number) => true) => {
    const unescaped = [...text.matchAll(pattern)].filter(
      ({ index }) => !/[\\$`]/.test(text.charAt(index - 1)) && !inComment(text, index) && counts(index),
    );
    const numbers = new Set(unescaped.map(({ index }) => lineOf(index)));
    return [...numbers].filter(
      (line) => verbatim.get(line) !== 'template' && !/^\s*#/.test(lines[line - 1] ?? ''),
    );
  };
  const certain = new Set(
    find(UNRENDERED, (offset) => {
      const isShared = ALSO_OF_OTHER_PROGRAMS.test(text.slice(offset, offset + 30));
      const how = verbatim.get(lineOf(offset));
      return how === 'written' ? !isShared : !how && !(isShared && inSingleQuotes(text, offset));
    }),
  );
  const expressions = find(UNRENDERED).map((line) =>
    certain.has(line) ? expression(line) : quotedExpression(line),
  );
  expressions.push(...find(PRINTED_OBJECT).slice(0, 100).map(printedObject));
  if (kind === 'jinja') return expressions;
  return [
    ...expressions,
    ...find(JINJA_DATA)
      .filter((line) => !/\bcloud-init query\b/.test(lines[line - 1] ?? ''))
      .map(missingJinjaHeader),
    ...find(PLACEHOLDER).map((line) => placeholder(line)),
    ...[
      ...quotedVariables(part, verbatim),
      ...(kind === 'cloud-config' ? [...find(SETTING), ...find(WHOLE_VALUE), ...variablesInLists(part)] : []),
      ...(kind === 'nodeadm' || kind === 'bottlerocket' ? find(DATA_SETTING) : []),
    ].map((line) => placeholder(line)),
  ];
}

function expression(line: number): Problem {
  const message = 'A Terraform or CloudFormation expression was not filled in.';
  return error(
    RULE,
    message,
    'Use the rendered result, such as that of templatefile(), or pass --template.',
    line,
  );
}

function quotedExpression(line: number): Problem {
  const message = 'A Terraform or CloudFormation expression is written out as it is.';
  return warning(
    RULE,
    message,
    'Unless that is meant, use the rendered result, such as that of templatefile().',
    line,
  );
}

function missingJinjaHeader(line: number): Problem {
  const message = 'A jinja expression is not filled in, because the jinja header is missing.';
  return error(RULE, message, 'Add `## template: jinja` as line 1.', line);
}
