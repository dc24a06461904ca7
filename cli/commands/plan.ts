import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { UserError } from '../../core/model/errors.ts';
import { SECOND } from '../../core/model/time.ts';
import type { ReviewOptions } from '../../core/terraform/content-review.ts';
import { parseFailOn, planOutcome } from '../../core/terraform/fail-on.ts';
import { toMarkdown } from '../../core/terraform/markdown.ts';
import { type Plan, parsePlan } from '../../core/terraform/plan.ts';
import type { TerraformOptions } from '../../core/terraform/render/project.ts';
import {
  describeLeftBehind,
  describeProblem,
  entriesOf,
  headline,
  type ReportEntry,
  toJson,
} from '../../core/terraform/report.ts';
import { blockOf } from '../../core/terraform/resource.ts';
import { reviewPlan } from '../../core/terraform/review.ts';
import { EFFECTS, type Review } from '../../core/terraform/types.ts';
import { formatAnnotation } from '../lint/github.ts';
import { blockFinder } from '../lint/resource-blocks.ts';
import { chosenFormat, lintSettings, type ReportOptions } from '../lint/settings.ts';
import { EXIT, type ExitCode } from '../support/exit.ts';
import { readInput, requireUnicode } from '../support/files.ts';
import { colour, colourDiff, printable, printJson } from '../support/terminal.ts';

interface PlanOptions extends ReportOptions, Partial<TerraformOptions> {
  failOn?: string;
  full?: boolean;
}

/** A JavaScript string ends at 512 MiB. */
const MAX_PLAN_BYTES = 400 * 2 ** 20;

/** Some CI runners leave standard input open, and never write to it. */
const WAITING = 'Waiting for a plan on standard input. To have one made instead, add </dev/null.';
const HINT_AFTER = 10 * SECOND;

async function reviewInput(
  file: string | undefined,
  options: PlanOptions,
  settings: ReviewOptions,
): Promise<{ parsed: Plan; review: Review }> {
  const { terraform } = options;
  const hasNoInput = file === undefined && process.stdin.isTTY;
  if (hasNoInput && terraform === undefined) {
    throw new UserError('Name a file, or pipe a plan in: terraform show -json tfplan | userdata-drift plan');
  }
  const hint =
    file === undefined && terraform !== undefined
      ? setTimeout(console.error, HINT_AFTER, WAITING).unref()
      : undefined;
  const bytes = hasNoInput ? Buffer.of() : await readInput(file ?? '-', MAX_PLAN_BYTES);
  clearTimeout(hint);
  const text = legacyHookDecode(bytes);
  function parse(): Plan {
    // Parsed first, since the parser names a binary plan for what it is.
    const parsed = parsePlan(text);
    requireUnicode(bytes, file ?? '-');
    return parsed;
  }
  if (terraform === undefined) {
    const parsed = parse();
    return { parsed, review: await reviewPlan(parsed, settings) };
  }
  const { reviewWithCode } = await import('../terraform/plan.ts');
  const given = file === undefined && text === '' ? undefined : parse();
  return reviewWithCode(given, { ...options, terraform }, settings);
}

/** Explains what a Terraform plan will do to instances and launch templates. */
export async function plan(file: string | undefined, options: PlanOptions): Promise<ExitCode> {
  const failOn = parseFailOn(options.failOn);
  const format = chosenFormat(options, ['text', 'json', 'markdown', 'github']);
  const { ignored } = await lintSettings(options);
  if (failOn.has('outdated') && options.terraform === undefined) {
    throw new UserError(
      'A plan cannot see under ignore_changes, so --fail-on outdated needs --terraform DIR.',
    );
  }

  const { parsed, review } = await reviewInput(file, options, {
    workLimit: options.full ? Infinity : undefined,
    ignored,
  });

  if (format === 'json') printJson(toJson(review));
  else if (format === 'github')
    console.log(toAnnotations(review, failOn, blockFinder(parsed, options.terraform ?? '.')));
  else console.log(format === 'markdown' ? toMarkdown(review, printable) : toText(review));
  return EXIT[planOutcome(review, failOn)];
}

/** Annotates the block of each resource. The instances of one block share the annotation of a lint problem. */
function toAnnotations(review: Review, failOn: Set<string>, find: ReturnType<typeof blockFinder>): string {
  const effects = entriesOf(review).map(({ address, label, summary, facts }) => {
    const severity = failOn.has(label)
      ? 'error'
      : EFFECTS.some((effect) => effect === label)
        ? 'warning'
        : 'note';
    const message = [summary, ...facts.filter((fact) => !fact.startsWith('Lint '))].join('\n');
    return formatAnnotation({ severity, title: `${address}: ${label}`, message, ...find(address) });
  });
  const problems = [...review.changes, ...review.notes].flatMap(({ address, content }) =>
    (content?.problems ?? [])
      .filter(({ severity }) => severity !== 'note')
      .map((problem) =>
        formatAnnotation({
          severity: problem.severity,
          title: `${blockOf({ address })}: ${problem.rule}`,
          message: describeProblem(problem),
          ...find(address),
        }),
      ),
  );
  // GitHub shows only the first ten annotations of each severity.
  return [...new Set(problems), ...effects, describeLeftBehind(review), headline(review)].join('\n');
}

const indent = (text: string, spaces: number) => text.replace(/^/gm, ' '.repeat(spaces));

function title({ address, label }: ReportEntry): string {
  const paint = label === 'replace' || label === 'destroy' ? colour.red : colour.yellow;
  return `${colour.bold(printable(address))}: ${paint(label)}`;
}

function toText(review: Review): string {
  // Hosts of one fleet share a diff and a fix, which are printed once.
  const firstWith = new Map<string, string>();
  function onlyOnce(what: string, text: string, address: string): string[] {
    if (text === '') return [];
    const first = firstWith.get(text);
    if (first) return [colour.dim(`  ${what}: as for ${printable(first)}`)];
    firstWith.set(text, address);
    return [`  ${what}:`, indent(text, 4)];
  }

  const sections = entriesOf(review).map((entry) => {
    const fixes = entry.fixes.flatMap(({ text, code }) => [
      printable(text),
      ...(code ? [indent(colour.cyan(printable(code)), 2)] : []),
    ]);
    return [
      title(entry),
      `  ${printable(entry.summary)}`,
      ...entry.facts.map((fact) => `  - ${printable(fact)}`),
      ...onlyOnce('User data', colourDiff(entry.diff), entry.address),
      ...onlyOnce('Fix', fixes.join('\n'), entry.address),
    ].join('\n');
  });
  const [total, leftBehind] = [colour.bold(headline(review)), describeLeftBehind(review)];
  // The total is where the eye goes: at the end of a long report, and at the start of an empty one.
  return sections.length > 0 ? [...sections, leftBehind, total].join('\n\n') : `${total}\n${leftBehind}`;
}
