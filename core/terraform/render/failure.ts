import { stripVTControlCharacters } from 'node:util';
import { uniq } from 'es-toolkit';
import * as z from 'zod';
import { UserError } from '../../model/errors.ts';
import { MASK, mask } from '../../userdata/mask.ts';
import type { ProgramOutput } from './program.ts';
import type { Project } from './project.ts';

const MAX_ERRORS_SHOWN = 3;
const MAX_ERROR_LENGTH = 500;

const errorLineSchema = z.object({
  diagnostic: z.object({
    severity: z.literal('error'),
    summary: z.string(),
    detail: z.string().default(''),
    range: z.object({ filename: z.string(), start: z.object({ line: z.number() }) }).optional(),
  }),
});

/** The error in one line of `plan -json`, without the source code that Terraform quotes, which may be a secret. */
function errorIn(line: string, marker: string): string[] {
  try {
    const { summary, detail, range } = errorLineSchema.parse(JSON.parse(line)).diagnostic;
    const isInProbe = range?.filename.includes(`${marker}.tf`) || range?.filename.includes(`${marker}_`);
    const where = range && !isInProbe ? `${range.filename}:${range.start.line}: ` : '';
    // The provider quotes the whole of a value that it refuses, such as user data that is too long.
    const said = [summary, detail.split('\n\n')[0] ?? ''].map((part) => part.replace(/,? got:? .*/s, ''));
    return [where + said.filter(Boolean).join(': ')];
  } catch {
    return [];
  }
}

/** Commands that have no JSON output print "Error: SUMMARY" and then the details. */
function errorsInText(stderr: string): string[] {
  const text = stripVTControlCharacters(stderr);
  const summaries = [...text.matchAll(/Error: (.+)/g)].map(([, summary = '']) => summary);
  return summaries.length > 0 ? summaries : [text.trim().split('\n')[0] || 'It gave no reason.'];
}

function fixFor(errors: string, { folder, program }: Project): string {
  const NEEDS_INIT =
    /initializ|\binit\b|not installed|lock file|required provider|required plugins|module source has changed/i;
  if (NEEDS_INIT.test(errors)) {
    const other = program.isOpenTofu ? 'terraform' : 'tofu';
    return `Run "${program.command} init" in ${folder}, or pass --binary ${other} if that is what initialized it.`;
  }
  if (/No value for required variable/.test(errors))
    return 'Pass the --var and --var-file that you plan with.';
  return `Make "${program.command} plan" succeed in ${folder}, with the same credentials and variables.`;
}

/** Why a command failed in the scratch folder whose name is `marker`, with the fix and with no secret. */
export function explainFailure(
  { stdout, stderr }: ProgramOutput,
  project: Project,
  marker: string,
): UserError {
  const reported = stdout.split('\n').flatMap((line) => errorIn(line, marker));
  const all = uniq(reported.length > 0 ? reported : errorsInText(stderr));
  // A probe repeats the mistakes of the code that it copies, with no place to show for them.
  const errors = all.filter((error) => !all.some((other) => other !== error && other.endsWith(error)));
  const secrets = project.sensitiveInputs
    // Terraform normalizes every string to NFC, but a file may hold either form.
    .flatMap((value) => [value, value.normalize()])
    .flatMap((value) => value.split('\n').map((line) => line.trim()))
    .filter(Boolean)
    .sort((a, b) => b.length - a.length);
  const shown = errors.slice(0, MAX_ERRORS_SHOWN).map((error) => {
    const withoutSecrets = secrets.reduce((text, secret) => text.replaceAll(secret, MASK), error);
    return `  ${mask(withoutSecrets).replace(/\s+/g, ' ').slice(0, MAX_ERROR_LENGTH)}`;
  });
  const more = errors.length > shown.length ? [`  and ${errors.length - shown.length} more`] : [];
  const heading = `${project.program.title} could not plan ${project.folder}, so no user data was rendered:`;
  return new UserError([heading, ...shown, ...more, fixFor(errors.join('\n'), project)].join('\n'));
}
