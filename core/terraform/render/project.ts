import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { UserError } from '../../model/errors.ts';
import {
  type Configuration,
  codeFiles,
  type InstalledModule,
  installedModules,
  readConfiguration,
  readHcl,
} from './configuration.ts';
import { loadParser, type ParseHcl } from './hcl.ts';
import { findProgram, type Program } from './program.ts';
import { removeLeftovers } from './scratch.ts';
import { checkedVariables, sensitiveInputs, type VariableFlag } from './variables.ts';

/** The options of every command that takes `--terraform`. */
export interface TerraformOptions {
  /** The root module's folder. */
  terraform: string;
  binary?: string;
  /** `--var` and `--var-file` in the order given, since the last value wins. */
  variables?: VariableFlag[];
}

/** A root module, read and ready to plan. */
export interface Project {
  /** As the user typed it. */
  folder: string;
  /** The same folder, with links resolved. */
  root: string;
  /** `.terraform`, or `TF_DATA_DIR`. */
  dataFolder: string;
  workspace: string;
  /** False if none was ever chosen here, so that a command need not name it. */
  usesWorkspaces: boolean;
  isTerragrunt: boolean;
  program: Program;
  variables: VariableFlag[];
  /** The values given to sensitive variables, to keep out of error messages. */
  sensitiveInputs: string[];
  installed: InstalledModule[];
  configuration: Configuration;
}

const TERRAGRUNT_FILE = 'terragrunt.hcl';

const needsTerragrunt = (folder: string) =>
  new UserError(
    `${folder} is a Terragrunt unit, whose code and inputs only Terragrunt can supply. In that folder, put "terragrunt exec --in-download-dir --" before this command, and pass "--terraform .".`,
  );

function checkFolder(folder: string): string {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`${folder} is not a folder. Pass --terraform the folder in which you run plan.`);
  }
  if (codeFiles(folder, true).length > 0) return realpathSync(folder);
  if (existsSync(join(folder, TERRAGRUNT_FILE))) throw needsTerragrunt(folder);
  throw new UserError(`${folder} has no .tf files. Pass --terraform the folder in which you run plan.`);
}

/** Terragrunt passes its inputs as `TF_VAR_` variables. Without them, defaults would pass for what the code wants. */
function lacksTerragruntInputs({ root, configuration, variables }: Project, parse: ParseHcl): boolean {
  const unit = readHcl(join(root, TERRAGRUNT_FILE), parse);
  const mayHaveInputs = unit.arguments().has('inputs') || unit.blocks('include').length > 0;
  const declared = [...(configuration.get('')?.declarations.keys() ?? [])].filter((name) =>
    name.startsWith('var.'),
  );
  const isSet = (name: string) => name.replace('var.', 'TF_VAR_') in process.env;
  return mayHaveInputs && declared.length > 0 && variables.length === 0 && !declared.some(isSet);
}

/** A remote run would upload the probes, and a local one would lack the variables that are set there. */
function runsRemotely({ configuration }: Project): boolean {
  const settings = configuration.get('')?.files.flatMap((file) => file.blocks('terraform')) ?? [];
  const backends = settings.flatMap((block) => [
    ...block.blocks('cloud').map(() => 'remote'),
    ...block.blocks('backend', 1).map(({ labels }) => labels[0]),
  ]);
  return backends.at(-1) === 'remote';
}

function selectedWorkspace(dataFolder: string): string | undefined {
  const file = join(dataFolder, 'environment');
  return process.env.TF_WORKSPACE || (existsSync(file) && readFileSync(file, 'utf8').trim()) || undefined;
}

export async function openProject(options: TerraformOptions): Promise<Project> {
  removeLeftovers();
  const folder = options.terraform;
  const root = checkFolder(folder);
  const variables = checkedVariables(options.variables ?? [], root);
  const [program, parse] = await Promise.all([findProgram(root, options.binary), loadParser()]);
  const dataFolder = resolve(root, process.env.TF_DATA_DIR || '.terraform');
  const installed = installedModules(dataFolder);
  const configuration = readConfiguration(root, installed, program.isOpenTofu, parse);
  const workspace = selectedWorkspace(dataFolder);
  const project: Project = {
    folder,
    root,
    dataFolder,
    workspace: workspace ?? 'default',
    usesWorkspaces: workspace !== undefined,
    isTerragrunt: existsSync(join(root, TERRAGRUNT_FILE)),
    program,
    variables,
    sensitiveInputs: sensitiveInputs(configuration, variables, root, parse),
    installed,
    configuration,
  };
  if (project.isTerragrunt && lacksTerragruntInputs(project, parse)) throw needsTerragrunt(folder);
  if (runsRemotely(project)) {
    throw new UserError(
      `${folder} uses remote runs (a cloud block or the remote backend), so its user data cannot be rendered here. Publish it with the userdata-drift Terraform module.`,
    );
  }
  return project;
}
