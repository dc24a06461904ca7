import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { uniq } from 'es-toolkit';
import { UserError } from '../../model/errors.ts';
import { type Configuration, isSwitchedOn, readHcl } from './configuration.ts';
import type { Expression, ParseHcl } from './hcl.ts';

/** One `--var NAME=VALUE` or `--var-file PATH`. */
export interface VariableFlag {
  flag: 'var' | 'var-file';
  value: string;
}

/** A shell completes paths from the current folder, and `terraform -chdir` takes them from the code's. */
function findVariableFile(path: string, root: string): string {
  const [found, other] = uniq([resolve(path), resolve(root, path)]).filter(existsSync);
  if (!found) throw new UserError(`--var-file ${path} is in neither this folder nor the Terraform folder.`);
  if (other) throw new UserError(`--var-file ${path} could be ${found} or ${other}. Pass the whole path.`);
  return found;
}

/** The same flags, with each file's path made absolute. */
export function checkedVariables(flags: VariableFlag[], root: string): VariableFlag[] {
  return flags.map(({ flag, value }) => {
    if (flag === 'var-file') return { flag, value: findVariableFile(value, root) };
    // The mistake is not quoted, since it may be a secret.
    if (!/^[^=]+=/.test(value)) throw new UserError('--var takes NAME=VALUE.');
    return { flag, value };
  });
}

export const toArguments = (flags: VariableFlag[]) => flags.map(({ flag, value }) => `-${flag}=${value}`);

const literalsIn = (expression: Expression | undefined): string[] =>
  expression?.trees().flatMap((tree) => tree.descendantsOfType('template_literal').map(({ text }) => text)) ??
  [];

/** The text given to variables that some module declares sensitive: by flag, environment, file or default. */
export function sensitiveInputs(
  configuration: Configuration,
  flags: VariableFlag[],
  root: string,
  parse: ParseHcl,
): string[] {
  const automatic = readdirSync(root).filter((name) => /(^terraform|\.auto)\.tfvars(\.json)?$/.test(name));
  const given = flags.flatMap(({ flag, value }) => (flag === 'var-file' ? value : []));
  const files = [...automatic.map((name) => join(root, name)), ...given].map((path) => readHcl(path, parse));
  const declared = [...configuration.values()].flatMap(({ declarations }) => [...declarations]);
  return declared.flatMap(([address, declaration]) => {
    if (!address.startsWith('var.') || !isSwitchedOn(declaration, 'sensitive')) return [];
    const name = address.slice('var.'.length);
    return [
      process.env[`TF_VAR_${name}`] ?? '',
      ...flags.flatMap(({ value }) => (value.startsWith(`${name}=`) ? value.slice(name.length + 1) : [])),
      ...files.flatMap((file) => literalsIn(file.arguments().get(name))),
      ...declaration.flatMap((body) => literalsIn(body.arguments().get('default'))),
    ];
  });
}
