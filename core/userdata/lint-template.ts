import { isUtf8 } from 'node:buffer';
import { uniqBy } from 'es-toolkit';
import { decode } from './decode.ts';
import { STAND_IN } from './formats/jinja.ts';
import { type LintOptions, lint, type Problem } from './lint.ts';
import { renderTerraformSamples, type SampleRendering } from './terraform-template.ts';
import { asBuffer } from './text.ts';
import type { UserData } from './types.ts';

/** Rules about syntax that an expression on the same line may well supply. */
const SUPPLIED_BY_EXPRESSION =
  /^(?:invalid-(?:toml|json)|missing-header|bad-header|leading-blank|header-not-first|bad-mime|wrong-format)$/;

/** Lints a Terraform template through guesses at what it renders. Lines are those of the template. */
export async function lintTemplate(
  bytes: Uint8Array,
  options: LintOptions,
): Promise<{ data: UserData; problems: Problem[] }> {
  const template = asBuffer(bytes).toString();
  const samples = isUtf8(bytes) ? renderTerraformSamples(template) : [];
  const lines = template.split('\n');
  // A directive, or an expression with a line to itself, can change the structure of the result.
  const hasFixedLayout = !/(?<!%)%\{|^[ \t]*\$\{/m.test(template);

  function inTemplate(problem: Problem, { sourceLines }: SampleRendering): Problem[] {
    const line = problem.line && (sourceLines[problem.line - 1] ?? sourceLines.at(-1));
    const hasExpression = /^[^\r]*?(?<!\$)\$\{/.test(lines[(line ?? 1) - 1] ?? '');
    if (hasExpression && SUPPLIED_BY_EXPRESSION.test(problem.rule)) return [];
    // What is left of template syntax was escaped on purpose, and the size is that of a guess.
    if (
      problem.rule === 'too-large' ||
      (problem.rule === 'unrendered-template' && problem.severity === 'error')
    ) {
      return [{ ...problem, line, severity: 'note' }];
    }
    if (problem.severity !== 'error' || hasFixedLayout || line === 1) return [{ ...problem, line }];
    return [
      {
        ...problem,
        line,
        severity: 'warning',
        message: `${problem.message} That may depend on what the template renders.`,
      },
    ];
  }

  const linted = await Promise.all(
    samples.map(async (sample) => {
      const data = await decode(Buffer.from(sample.text));
      const isAllExpressions = template.trim() !== '' && sample.text.replaceAll(STAND_IN, '').trim() === '';
      return {
        data,
        problems: isAllExpressions
          ? []
          : lint(data, options).flatMap((problem) => inTemplate(problem, sample)),
      };
    }),
  );
  if (!linted[0]) {
    const data = await decode(bytes);
    return { data, problems: lint(data, options) };
  }
  const problems = uniqBy(
    linted.flatMap((one) => one.problems),
    ({ rule, line }) => `${rule} ${line}`,
  );
  return { data: linted[0].data, problems: problems.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)) };
}
