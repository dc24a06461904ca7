import { anyOf, lineFinder } from '../text.ts';
import type { Part } from '../types.ts';
import { error, type Problem, placeholder, warning } from './problem.ts';
import { verbatimLines } from './verbatim.ts';

const RULE = 'unrendered-template';

/** Template syntax that no shell accepts. A plain `${VAR}` is shell, and is left alone. */
const UNRENDERED = anyOf(
  [
    /\$\{ ?(?:var|local|module|data|each|count|self|path|terraform|(?:aws|random|tls)_\w{1,60})\.[a-z_]/,
    /\$\{(?:jsonencode|yamlencode|base64encode|join|indent|file|templatefile)\(/,
    /%\{~? ?(?:if |for |endif|endfor|else)/,
    /\$\{(?:AWS::\w|Token\[)|\{\{resolve:/,
  ],
  'g',
);
/** The instance data that cloud-init gives to a template. */
const JINJA_DATA = /\{\{-? ?(?:v1|ds)\.\w/g;
/** Also the syntax of programs that user data sets up, such as Ansible, so only the simplest use counts. */
const PLACEHOLDER =
  /^[ \t]*(?:export )?\w{1,60}=["']?(?:\{\{ ?[a-z_]\w{0,60} ?\}\}|<%=[^\n%]{1,80}%>)["']?\r?$/gm;

/** A top-level setting of a cloud-config, where no shell expands anything. */
const SETTING =
  /^(?!final_message|runcmd|bootcmd|write_files)\w{1,60}:.{0,200}(?:\{\{ ?[a-z_]\w* ?\}\}|\$\{\w+\})/gm;

/** What a value turns into when the code that builds user data prints it too early, or prints the wrong thing. */
const PRINTED_OBJECT = anyOf(
  [
    /\[object (?:Object|Promise)\]|<[\w.]{1,200} object at 0x[\da-f]{4}|%![sdv]\(|\{0xc0[\da-f]{6}/,
    /Calling (?:\[to(?:String|JSON)\]|__str__|\[ToString\]) on an \[?Output|Pulumi\.Output`1|com\.pulumi\.core\.\w/,
    /[$#]\{TfToken\[|#\{Token\[|-1\.888\d{6,16}e\+289/,
    /:\/\/undefined[/:]|\.undefined\.amazonaws|(?:--region |--stack |^[A-Z_]{1,60}=)undefined\b/,
  ],
  'gm',
);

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

/** Template syntax that was not filled in, in a part of any kind. */
export function templateProblems(part: Part): Problem[] {
  const { text, kind } = part;
  const lineOf = lineFinder(text);
  const lines = text.split('\n');
  const verbatim = verbatimLines(part);
  const find = (pattern: RegExp) => {
    const unescaped = [...text.matchAll(pattern)].filter(
      ({ index }) => !/[\\$`]/.test(text.charAt(index - 1)),
    );
    const numbers = new Set(unescaped.map(({ index }) => lineOf(index)));
    return [...numbers].filter(
      (line) => verbatim.get(line) !== 'template' && !/^\s*#/.test(lines[line - 1] ?? ''),
    );
  };
  const expressions = find(UNRENDERED).map((line) =>
    verbatim.has(line) ? quotedExpression(line) : expression(line),
  );
  expressions.push(...find(PRINTED_OBJECT).slice(0, 100).map(printedObject));
  if (kind === 'jinja') return expressions;
  return [
    ...expressions,
    ...find(JINJA_DATA).map(missingJinjaHeader),
    ...find(PLACEHOLDER).map((line) => placeholder(line)),
    ...(kind === 'cloud-config' ? find(SETTING).map((line) => placeholder(line)) : []),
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
