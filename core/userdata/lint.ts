import { uniqBy } from 'es-toolkit';
import { Undecodable } from './faults.ts';
import { renderSamples } from './formats/jinja.ts';
import { isExecutable } from './formats/part-types.ts';
import { EC2_LIMIT_BYTES } from './limits.ts';
import { mask } from './mask.ts';
import { configProblems } from './rules/cloud-config.ts';
import { lateUnits } from './rules/deadlocks.ts';
import { jinjaProblems } from './rules/jinja.ts';
import { metadataProblemsByLine } from './rules/metadata.ts';
import { RERUN_RULE_NAMES } from './rules/names.ts';
import { nodeConfigProblems } from './rules/nodeconfig.ts';
import { interpreterProblems, overwritten, uncertainPartProblems } from './rules/parts.ts';
import { error, fromFault, type Problem, type ScriptContext } from './rules/problem.ts';
import { secretProblems } from './rules/secrets.ts';
import { shellOf, shellProblems } from './rules/shell.ts';
import { templateProblems } from './rules/templates.ts';
import { batchProblems, launchTaskProblems, powerShellProblems } from './rules/windows.ts';
import { parseShell } from './shell/parse.ts';
import { isShell } from './shell/script.ts';
import { isAsciiText, readable } from './text.ts';
import { runsAtEveryBoot } from './timing.ts';
import type { Part, UserData } from './types.ts';

export type { Problem } from './rules/problem.ts';

/** The rules that mean "dangerous to run twice". */
export const RERUN_RULES: ReadonlySet<string> = new Set(RERUN_RULE_NAMES);

/** Signs of an image of the Red Hat family, such as Amazon Linux. */
const RED_HAT_FAMILY = /\b(?:yum|dnf|yum_repos|amazon-linux-extras|ec2-user|repo_upgrade)\b|\/etc\/e[ck]s\//;

/** A cmdlet or an assignment at the start of a line. */
const POWERSHELL = /^[ \t\ufeff]{0,40}(?:[A-Z][a-z]{2,12}-[A-Z]\w{2,60}(?:\s|$)|\$[\w:]{1,60} ?= ?\S)/m;
const HAS_HEADER = /^[ \t\ufeff]{0,40}#(?:!|cloud-)|<(?:powershell|script)>|^(?:MIME-Version|tasks):/im;

export interface LintOptions {
  /** False for a script that a thin bootstrap fetches, to which the 16 KB limit of EC2 does not apply. */
  sizeLimit?: boolean;
  /** Whether it is such a script for certain. A loader then executes it as it is, and no boot agent reads it. */
  script?: boolean;
}

/** Finds what will silently not run, and what is risky. Problems come in the order of the content. */
export function lint(data: UserData, { script = false, sizeLimit = !script }: LintOptions = {}): Problem[] {
  if (data.format === 'empty' || (data.text && !data.text.trim())) {
    return [
      error('empty', 'It is empty, so nothing runs.', 'Check the path, and that the template rendered.', 1),
    ];
  }
  const platform = script && !data.gzip ? platformOfScript(data.text) : undefined;
  if (platform) return lintScript(data.bytes, platform);
  const problems: Problem[] = [];
  if (sizeLimit && data.bytes.length > EC2_LIMIT_BYTES) {
    const message = `It is ${data.bytes.length} bytes, and EC2 accepts at most ${EC2_LIMIT_BYTES} (16 KB).`;
    const fix = `${data.gzip ? 'Keep' : 'Compress it with gzip, or keep'} the script in S3 behind a thin bootstrap.`;
    problems.push(error('too-large', message, fix));
  }
  if (data.fallback) problems.push(fromFault(data.fallback));
  if (data.inner) return [...problems, ...lint(data.inner, { sizeLimit: false })];
  if (data.parts.length === 0) return [...problems, ...inOrder(secretProblems(data.text))];
  const surroundings = surroundingsOf(data.parts);
  const repeats = runsAtEveryBoot(data);
  const inParts = data.parts.flatMap((part) => {
    // cloud-init runs scripts in the order of their filenames.
    const isFollowed =
      part.kind === 'script' &&
      data.parts.some(({ kind, filename }) => kind === 'script' && filename > part.filename);
    const found = partProblems(part, data.parts, { ...surroundings, isFollowed, everyBoot: repeats(part) });
    return locate(inOrder(found), part, data);
  });
  return [...problems, ...inParts];
}

/** The problems of a script that a thin bootstrap executes. On Windows it is PowerShell with no tags. */
export function lintScript(content: Uint8Array, platform: 'linux' | 'windows'): Problem[] {
  const text = readable(content).replaceAll('\r\n', '\n');
  const kind = platform === 'windows' ? 'powershell' : 'script';
  const saved = /^[^\n]*\r\n/.test(readable(content)) ? Buffer.from(text) : content;
  const part: Part = { kind, filename: 'script', contentType: 'text/plain', content: saved, text };
  // Whether it can be started at all is for `run` to say.
  if (platform === 'linux' && !text.startsWith('#!')) return [];
  return inOrder(partProblems(part, [part], { ...surroundingsOf([part]), everyBoot: false }));
}

function platformOfScript(text: string): 'linux' | 'windows' | undefined {
  if (text.startsWith('#!')) return 'linux';
  return POWERSHELL.test(text) && !HAS_HEADER.test(text) ? 'windows' : undefined;
}

/** What a script's rules learn from the other parts. */
function surroundingsOf(parts: Part[]): Pick<ScriptContext, 'shIsBash' | 'lateUnits'> {
  const text = parts.map((part) => part.text).join('\n');
  return {
    shIsBash: RED_HAT_FAMILY.test(text) && !/\bapt(?:-get)?\b/.test(text),
    lateUnits: lateUnits(text),
  };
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

function partProblems(part: Part, parts: Part[], context: ScriptContext): Problem[] {
  return [
    ...startProblems(part),
    ...overwritten(part, parts),
    ...templateProblems(part),
    ...secretProblems(part.text),
    ...contentProblems(part, context),
  ];
}

/** What keeps the part from running at all, or may. */
function startProblems(part: Part): Problem[] {
  if (!part.fault) return [...interpreterProblems(part), ...uncertainPartProblems(part)];
  const problem = fromFault(part.fault);
  return [damagesOnlyComments(part) ? { ...problem, severity: 'note' } : problem];
}

/** Characters past Latin-1 become `\uXXXX`, which does a comment no harm. Latin-1 ones lose the whole part. */
function damagesOnlyComments({ fault: found, text }: Part): boolean {
  const code = text.replace(/^[ \t]*#.*/gm, '');
  return found?.rule === 'mime-non-ascii' && isAsciiText(code) && !/[\x80-\xff]/.test(text);
}

function contentProblems(part: Part, context: ScriptContext): Problem[] {
  const text = part.text.replaceAll('\r\n', '\n');
  switch (part.kind) {
    case 'cloud-config':
      return configProblems(part, context);
    case 'jinja':
      return jinjaProblems(text, sampleProblems(part, text, context));
    case 'nodeadm':
      return nodeConfigProblems(part);
    case 'powershell':
      return powerShellProblems(text.replaceAll('\r', '\n'), context);
    case 'batch':
      return batchProblems(text, context);
    case 'ec2launch':
      return launchTaskProblems(part);
    default:
      return isExecutable(part.kind)
        ? scriptProblems(readable(part.content), text, context, part.kind === 'boothook')
        : [];
  }
}

/** `saved` is the script as cloud-init saves it, which lacks any header lines that `written` starts with. */
function scriptProblems(
  saved: string,
  written: string,
  context: ScriptContext,
  isBoothook = false,
): Problem[] {
  if (saved.startsWith('#!') && !isShell(saved)) return metadataProblemsByLine(written);
  const script = saved.replaceAll('\r\n', '\n');
  const headerLines = written.split('\n').length - script.split('\n').length;
  const problems = shellProblems(
    parseShell(script, shellOf(script.trimStart())),
    context,
    isBoothook ? ['INSTANCE_ID'] : [],
  );
  return problems.map((problem) => ({ ...problem, line: (problem.line ?? 1) + headerLines }));
}

/** The problems in guesses at what a jinja template renders. */
function sampleProblems({ sampleRenderings }: Part, text: string, context: ScriptContext): Problem[] {
  if (sampleRenderings) {
    return sampleRenderings.flatMap((config) =>
      config.fault ? fromFault(config.fault) : configProblems(config, context),
    );
  }
  const template = text.slice(text.indexOf('\n') + 1);
  try {
    return isShell(template)
      ? renderSamples(template).flatMap((script) => scriptProblems(script, text, context))
      : [];
  } catch (cause) {
    // Its blocks nest too deep to guess at.
    if (cause instanceof Undecodable) return [];
    throw cause;
  }
}
