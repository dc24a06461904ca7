import { decodeFile, isEncodedFile } from '../encoded-files.ts';
import { createBudget, type Spend } from '../limits.ts';
import { isShell } from '../shell/script.ts';
import type { CloudConfig, Mapping, Position, Value } from '../types.ts';
import { asList, asMapping } from '../values.ts';
import { note, type Problem, type ScriptContext, warning } from './problem.ts';
import { toShell } from './runcmd.ts';
import { secretProblems } from './secrets.ts';
import { writtenScriptProblems } from './shell.ts';

const ONLY_PREPARES = /^(?:\( )?(?:chmod|chown)\s[^\n;&]*$/;

/** Tools that generate YAML write these modes in decimal, on purpose: 420 is 0644. */
const USUAL_MODES = [0o640, 0o644, 0o660, 0o664, 0o666, 0o700, 0o750, 0o755, 0o770, 0o775, 0o777];

/** An entry of `write_files`, and where each of its values stands. */
interface WrittenFile {
  fields: Mapping;
  at: (key: string) => Position | undefined;
}

export function writtenFiles({ value, positions }: CloudConfig): WrittenFile[] {
  return asList(asMapping(value).write_files).map((entry, index) => ({
    fields: asMapping(entry),
    at: (key) => positions?.get(`write_files.${index}.${key}`),
  }));
}

/** Problems in the `write_files` of a cloud-config. */
export function fileProblems(config: CloudConfig, context: ScriptContext): Problem[] {
  const spend = createBudget();
  const commands = asList(asMapping(config.value).runcmd).map((command) => toShell(command) ?? '');
  const named = new Set(
    commands.flatMap((command) => (ONLY_PREPARES.test(command) ? [] : command.split(/[\s"';&|()<>]+/))),
  );
  const lines = config.text.split('\n');
  return writtenFiles(config).flatMap((file) => [
    ...appended(file),
    ...decimalMode(file, lines),
    ...contentProblems(file, named, spend, context),
  ]);
}

function appended({ fields, at }: WrittenFile): Problem[] {
  if (fields.append !== true) return [];
  const message = 'append: true adds to the file. A second run would add the same lines again.';
  const fix = 'Write a whole file, such as one in a conf.d folder.';
  return [note('rerun-append', message, fix, at('append')?.line)];
}

function decimalMode({ fields: { permissions }, at }: WrittenFile, lines: string[]): Problem[] {
  const line = at('permissions')?.line ?? 1;
  const looksOctal = typeof permissions === 'bigint' && /^[4-7][0-7]{2}$/.test(String(permissions));
  if (!looksOctal || USUAL_MODES.includes(Number(permissions))) return [];
  if (/permissions["']?: *0/.test(lines[line - 1] ?? '')) return [];
  const message = 'A mode with no leading zero is read as decimal, and gives other permissions.';
  const fix = "Write it in quotes with a zero, such as '0644'.";
  return [warning('decimal-mode', message, fix, line)];
}

function contentProblems(
  { fields, at }: WrittenFile,
  named: Set<string>,
  spend: Spend,
  context: ScriptContext,
): Problem[] {
  const encoded = isEncodedFile(fields);
  const written = typeof fields.content === 'string' ? fields.content : '';
  const text = encoded ? decodeFile(fields.content, spend) : written;
  const problems = [
    // Plain content is searched for secrets with the rest of the part.
    ...(encoded ? secretProblems(text) : []),
    ...(isShell(text) && isRun(fields.path, named) ? writtenScriptProblems(text, context) : []),
  ];
  const { line: first = 1, literal = false } = at('content') ?? {};
  return problems.map(({ line = 1, ...problem }) => ({
    ...problem,
    line: literal && !encoded ? first + line - 1 : first,
  }));
}

/** A script that is only written may never run. It counts if cloud-init runs its folder, or a command names it. */
function isRun(path: Value | undefined, named: Set<string>): boolean {
  if (typeof path !== 'string') return false;
  return path.includes('/cloud/scripts/') || named.has(path);
}
