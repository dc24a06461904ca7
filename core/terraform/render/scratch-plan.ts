import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { uniq } from 'es-toolkit';
import { UserError } from '../../model/errors.ts';
import { explainFailure } from './failure.ts';
import { createMirror, type Mirror } from './mirror.ts';
import { type Moment, probeFiles } from './probes.ts';
import { run } from './program.ts';
import type { Project } from './project.ts';
import { withScratch } from './scratch.ts';
import { toArguments } from './variables.ts';

/** A provider's socket goes in TMPDIR, and its whole path may have about 100 bytes. */
const MAX_TMPDIR_LENGTH = 80;

export interface PlanRequest {
  /** With `none`, this is the plan that the user would get. Any other skips the refresh. */
  probes: Moment | 'none';
  /** Values for root variables, which `--var` and `--var-file` override. */
  values?: Record<string, unknown>;
  /** The addresses to plan with `-replace`. */
  replaced?: string[];
}

export interface ScratchPlan {
  /** The output of `show -json`. It holds sensitive values in clear. */
  json: string;
  /** The scratch folder's unique name. */
  marker: string;
}

/** The project, mirrored in a scratch folder. */
interface ScratchCopy {
  folder: string;
  mirror: Mirror;
  /** The variable flags for `plan`. */
  variables: string[];
  /** The variable flags for any other command. */
  backendVariables: string[];
  /** Runs Terraform in the copy, and resolves to its stdout. */
  outputOf(...args: string[]): Promise<string>;
}

/** A command in a workspace that does not exist would create it in the backend. */
async function requireWorkspace({ folder, workspace, program }: Project, copy: ScratchCopy): Promise<void> {
  if (workspace === 'default') return;
  const listed = await copy.outputOf('workspace', 'list', '-no-color', ...copy.backendVariables);
  if (listed.split('\n').some((line) => line.replace('*', '').trim() === workspace)) return;
  throw new UserError(
    `${folder} has no workspace "${workspace}". Correct TF_WORKSPACE, or run "${program.command} workspace select".`,
  );
}

function inScratchCopy<Result>(
  project: Project,
  values: PlanRequest['values'],
  work: (copy: ScratchCopy) => Promise<Result>,
): Promise<Result> {
  const { root, dataFolder, program } = project;
  return withScratch(async ({ folder, interrupted }) => {
    const mirror = createMirror(join(folder, 'files'), project);
    const valuesFile = join(folder, 'values.tfvars.json');
    writeFileSync(valuesFile, JSON.stringify(values ?? {}));
    const variables = toArguments([{ flag: 'var-file', value: valuesFile }, ...project.variables]);
    const env = {
      ...(process.env.TF_DATA_DIR && { TF_DATA_DIR: mirror.pathOf(dataFolder) }),
      ...(folder.length <= MAX_TMPDIR_LENGTH && { TMPDIR: folder }),
    };
    async function outputOf(...args: string[]): Promise<string> {
      const outcome = await run(program.command, args, { cwd: mirror.pathOf(root), env, interrupted });
      if (!outcome.succeeded) throw explainFailure(outcome, project, basename(folder));
      return outcome.stdout;
    }
    const backendVariables = program.alwaysTakesVariables ? variables : [];
    const copy = { folder, mirror, variables, backendVariables, outputOf };
    await requireWorkspace(project, copy);
    return work(copy);
  });
}

/** Plans the project in a scratch folder, with no lock and no write to its state or its files. */
export function planInScratch(project: Project, request: PlanRequest): Promise<ScratchPlan> {
  const { probes, values, replaced = [] } = request;
  return inScratchCopy(project, values, async ({ folder, mirror, variables, backendVariables, outputOf }) => {
    const marker = basename(folder);
    for (const module of uniq([...project.configuration.values()])) {
      const files = probes === 'none' ? {} : probeFiles(module, probes, marker);
      for (const [name, text] of Object.entries(files)) mirror.write(join(module.folder, name), text);
    }
    const planFile = join(folder, 'plan');
    // These come after any flags in TF_CLI_ARGS, and so win.
    const flags = ['-json', '-lock=false', '-input=false', '-detailed-exitcode=false'];
    flags.push(...replaced.map((address) => `-replace=${address}`));
    await outputOf('plan', ...flags, `-refresh=${probes === 'none'}`, `-out=${planFile}`, ...variables);
    return { json: await outputOf('show', '-json', ...backendVariables, planFile), marker };
  });
}

/** The text of the state, which is empty if there is none. It holds sensitive values in clear. */
export const pullState = (project: Project): Promise<string> =>
  inScratchCopy(project, {}, (copy) => copy.outputOf('state', 'pull', ...copy.backendVariables));
