import { uniqBy } from 'es-toolkit';
import { isExecutable } from './formats/part-types.ts';
import { EC2_LIMIT_BYTES } from './limits.ts';
import { mask } from './mask.ts';
import { configProblems } from './rules/cloud-config.ts';
import { shellProblems, windowsProblems } from './rules/commands.ts';
import { jinjaProblems } from './rules/jinja.ts';
import { interpreterProblems, overwritten, uncertainPartProblems } from './rules/parts.ts';
import { shellPlaceholders } from './rules/placeholders.ts';
import { error, fromFault, type Problem } from './rules/problem.ts';
import { secretProblems } from './rules/secrets.ts';
import { templateProblems } from './rules/templates.ts';
import { isShell } from './shell/script.ts';
import { isAsciiText } from './text.ts';
import type { Part, UserData } from './types.ts';

export { RERUN_RULES } from './rules/commands.ts';
export type { Problem } from './rules/problem.ts';

export interface LintOptions {
  /** False for a script that a thin bootstrap fetches, to which the 16 KB limit of EC2 does not apply. */
  sizeLimit?: boolean;
}

/** Finds what will silently not run, and what is risky. Problems come in the order of the content. */
export function lint(data: UserData, { sizeLimit = true }: LintOptions = {}): Problem[] {
  if (data.format === 'empty' || (data.text && !data.text.trim())) {
    return [
      error('empty', 'It is empty, so nothing runs.', 'Check the path, and that the template rendered.', 1),
    ];
  }
  const problems: Problem[] = [];
  if (sizeLimit && data.bytes.length > EC2_LIMIT_BYTES) {
    const message = `It is ${data.bytes.length} bytes, and EC2 accepts at most ${EC2_LIMIT_BYTES} (16 KB).`;
    const fix = `${data.gzip ? 'Keep' : 'Compress it with gzip, or keep'} the script in S3 behind a thin bootstrap.`;
    problems.push(error('too-large', message, fix));
  }
  if (data.fallback) problems.push(fromFault(data.fallback));
  if (data.inner) return [...problems, ...lint(data.inner, { sizeLimit: false })];
  if (data.parts.length === 0) return [...problems, ...inOrder(secretProblems(data.text))];
  return [
    ...problems,
    ...data.parts.flatMap((part) => locate(inOrder(partProblems(part, data)), part, data)),
  ];
}

/** Sorted by line, with one problem for each rule and line. */
function inOrder(problems: Problem[]): Problem[] {
  const unique = uniqBy(problems, ({ rule, line }) => `${rule} ${line}`);
  return unique.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
}

function locate(problems: Problem[], { firstLine, filename }: Part, { parts }: UserData): Problem[] {
  const part = parts.length > 1 || firstLine === undefined ? mask(filename) : undefined;
  return problems.map((problem) => ({ ...problem, line: (firstLine ?? 1) + (problem.line ?? 1) - 1, part }));
}

function partProblems(part: Part, data: UserData): Problem[] {
  return [
    ...startProblems(part),
    ...overwritten(part, data.parts),
    ...templateProblems(part),
    ...secretProblems(part.text),
    ...contentProblems(part),
  ];
}

/** What keeps the part from running at all, or may. */
function startProblems(part: Part): Problem[] {
  if (!part.fault) return [...interpreterProblems(part), ...uncertainPartProblems(part)];
  const problem = fromFault(part.fault);
  return [damagesOnlyComments(part) ? { ...problem, severity: 'warning' } : problem];
}

/** Characters past Latin-1 become `\uXXXX`, which does a comment no harm. Latin-1 ones lose the whole part. */
function damagesOnlyComments({ fault: found, text }: Part): boolean {
  const code = text.replace(/^[ \t]*#.*/gm, '');
  return found?.rule === 'mime-non-ascii' && isAsciiText(code) && !/[\x80-\xff]/.test(text);
}

function contentProblems(part: Part): Problem[] {
  const text = part.text.replaceAll('\r\n', '\n');
  if (part.kind === 'cloud-config') return configProblems(part);
  if (part.sampleRenderings) return jinjaProblems(part);
  if (part.kind === 'powershell' || part.kind === 'batch' || part.kind === 'ec2launch')
    return windowsProblems(text);
  const script = text.replace(/^(?:#cloud-boothook|## template: jinja)/i, '').trimStart();
  const isScript = isExecutable(part.kind)
    ? isShell(script) || !script.startsWith('#!')
    : part.kind === 'jinja' && isShell(script);
  if (!isScript) return [];
  return [...shellProblems(text), ...(part.kind === 'jinja' ? [] : shellPlaceholders(text))];
}
