import { existsSync } from 'node:fs';
import type { LintConfig } from '../../core/model/config/lint.ts';
import { UserError } from '../../core/model/errors.ts';
import { RULE_NAMES } from '../../core/userdata/rules/names.ts';

/** The flags that `lint` and `plan` share. */
export interface ReportOptions {
  json?: boolean;
  markdown?: boolean;
  format?: string;
  ignore?: string[];
  config?: string;
}

/** The choice that was typed, in any letter case. */
export function parseChoice<Choice extends string>(
  flag: string,
  typed: string,
  choices: readonly Choice[],
): Choice {
  const choice = choices.find((name) => name === typed.trim().toLowerCase());
  if (choice) return choice;
  throw new UserError(`${flag} does not know ${JSON.stringify(typed)}. Give one of: ${choices.join(', ')}.`);
}

/** `--json` and `--markdown` are short for `--format json` and `--format markdown`. */
export function chosenFormat<Format extends string>(
  { json, markdown, format }: ReportOptions,
  formats: readonly Format[],
): Format {
  const named = new Set(
    [json && 'json', markdown && 'markdown', format?.toLowerCase()].filter(
      (name) => typeof name === 'string',
    ),
  );
  if (named.size > 1) throw new UserError(`Choose one format, not ${[...named].join(' and ')}.`);
  return parseChoice('--format', [...named][0] ?? 'text', formats);
}

/** The `lint` section of the config file, with the rules of `--ignore` added. The file is optional unless it is named. */
export async function lintSettings({
  config,
  ignore = [],
}: ReportOptions): Promise<{ failOn: LintConfig['failOn']; ignored: ReadonlySet<string> }> {
  const typed = ignore
    .flatMap((list) => list.match(/[^\s,]+/g) ?? [''])
    .map((name) => parseChoice('--ignore', name, RULE_NAMES));
  // The config's schema takes longer to load than a lint takes, so it is loaded only for a file.
  const hasFile = config !== undefined || existsSync('userdata-drift.yaml');
  const file: { mode?: string; lint?: LintConfig } = hasFile
    ? (await import('../../infra/config/file.ts')).readConfigFile(config)
    : {};
  return { failOn: file.lint?.failOn, ignored: new Set([...typed, ...(file.lint?.ignore ?? [])]) };
}
