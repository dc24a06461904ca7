import { UserError } from '../../core/model/errors.ts';
import { counted } from '../../core/model/plural.ts';
import { decode } from '../../core/userdata/decode.ts';
import { lint as lintUserData, type Problem } from '../../core/userdata/lint.ts';
import { lintTemplate } from '../../core/userdata/lint-template.ts';
import { FAIL_ON_LEVELS, SEVERITIES } from '../../core/userdata/rules/names.ts';
import { describeTiming, timing } from '../../core/userdata/timing.ts';
import type { UserData } from '../../core/userdata/types.ts';
import { formatAnnotation } from '../lint/github.ts';
import { chosenFormat, lintSettings, parseChoice, type ReportOptions } from '../lint/settings.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { readInput } from '../support/files.ts';
import { colour, printable, printJson } from '../support/terminal.ts';

interface LintCommandOptions extends ReportOptions {
  script?: boolean;
  template?: boolean;
  failOn?: string;
}

interface LintedFile {
  path: string;
  data: UserData;
  problems: Problem[];
  /** Whether it has an error, ignored or not. */
  fails: boolean;
  isTemplate?: boolean;
  isScript?: boolean;
}

/** Checks files of user data. One that cannot be read does not keep the others from being checked. */
export async function lint(paths: string[], options: LintCommandOptions): Promise<ExitCode> {
  const format = chosenFormat(options, ['text', 'json', 'github']);
  const settings = await lintSettings(options);
  const failOn = parseChoice('--fail-on', options.failOn ?? settings.failOn ?? 'warning', FAIL_ON_LEVELS);

  const files: LintedFile[] = [];
  const unreadable: { file: string; error: string }[] = [];
  for (const path of new Set(paths)) {
    try {
      files.push(await lintFile(path, options, settings.ignored));
    } catch (error) {
      if (!(error instanceof UserError) || paths.length === 1) throw error;
      console.error(`error: ${error.message.replaceAll('##[', '## [')}`);
      unreadable.push({ file: path, error: error.message });
    }
  }

  const [only] = paths.length === 1 ? files : [];
  if (format === 'json') printJson(only ? toJson(only) : toJsonOfMany(files, unreadable));
  else
    console.log(
      [...(format === 'github' ? annotations(files) : textLines(files)), summary(files, only)].join('\n'),
    );

  if (unreadable.length > 0) return EXIT.undecided;
  const failing = failOn === 'none' ? [] : SEVERITIES.slice(0, SEVERITIES.indexOf(failOn) + 1);
  return files.some(({ problems }) => problems.some(({ severity }) => failing.includes(severity)))
    ? EXIT.found
    : EXIT.ok;
}

async function lintFile(
  path: string,
  { script, template }: LintCommandOptions,
  ignored: ReadonlySet<string>,
): Promise<LintedFile> {
  const bytes = await readInput(path);
  const options = { script };
  const rendered = template ? await lintTemplate(bytes, options) : undefined;
  const data = rendered?.data ?? (await decode(bytes));
  const found = rendered?.problems ?? lintUserData(data, options);
  const fails = found.some(({ severity }) => severity === 'error');
  return {
    path,
    data,
    fails,
    isTemplate: template,
    isScript: script,
    problems: found.filter(({ rule }) => !ignored.has(rule)),
  };
}

const toJson = ({ data, problems }: LintedFile) => ({ problems, format: data.format, timing: timing(data) });

const toJsonOfMany = (files: LintedFile[], unreadable: object[]) => ({
  problems: files.flatMap(({ path, problems }) => problems.map((problem) => ({ file: path, ...problem }))),
  files: files.map((file) => ({ file: file.path, ...toJson(file) })),
  unreadable,
});

const textLines = (files: LintedFile[]) =>
  files.flatMap(({ path, problems }) =>
    problems.map((problem) => formatProblem(path === '-' ? 'stdin' : path, problem)),
  );

function annotations(files: LintedFile[]): string[] {
  return files.flatMap(({ path, data, problems }) =>
    problems.map(({ rule, severity, message, fix, line, part }) => {
      // The lines of decoded text are not those of the file.
      const isDecoded =
        data.gzip || (part !== undefined && data.parts.some(({ firstLine }) => firstLine === undefined));
      const where = isDecoded && line ? `Line ${line} of ${part ?? 'the decoded text'}: ` : '';
      const place = { file: path === '-' ? undefined : path, line: isDecoded ? 1 : line };
      return formatAnnotation({
        severity,
        title: rule,
        message: `${where}${message}\nFix: ${fix}`,
        ...place,
      });
    }),
  );
}

/** Starts with `file:line:`, which editors and terminals turn into a link. */
export function formatProblem(file: string, { rule, severity, message, fix, line, part }: Problem): string {
  const place = printable(`${file}${line ? `:${line}` : ''}:${part ? ` (${part})` : ''}`).replaceAll(
    '\n',
    '\\n',
  );
  const level = { error: colour.red, warning: colour.yellow, note: colour.cyan }[severity](severity);
  return `${colour.bold(place)} ${level}: ${message} ${colour.dim(`[${rule}]`)}\n  Fix: ${fix}`;
}

function summary(files: LintedFile[], only: LintedFile | undefined): string {
  const problems = files.flatMap((file) => file.problems);
  const counts = SEVERITIES.flatMap((severity) => {
    const count = problems.filter((problem) => problem.severity === severity).length;
    return count > 0 || severity !== 'note' ? counted(count, severity) : [];
  });
  const total = problems.length === 0 ? 'No problems' : `\n${counts.join(', ')}`;
  if (!only) return `${total} in ${counted(files.length, 'file')}.`;
  // A thin bootstrap's script runs when its loader does.
  if (only.isScript && only.data.format === 'unknown') return `${total}.`;
  // After an error, "It runs once" would read as if it will. A template's header may come from an expression.
  const misleads = timing(only.data) === 'never' ? only.isTemplate && !only.fails : only.fails;
  return misleads ? `${total}.` : `${total}. ${describeTiming(only.data)}`;
}
