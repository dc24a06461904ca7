// How a deployment knows a state, and names its folder, whichever checkout it is published from.
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { attempt } from 'es-toolkit';
import * as z from 'zod';
import { UserError } from '../../model/errors.ts';
import { sha256 } from '../../userdata/hash.ts';
import type { Project } from './project.ts';
import { pullState } from './scratch-plan.ts';

const stateSchema = z.object({ lineage: z.string().min(1) });

const backendSchema = z.object({
  backend: z.object({ type: z.string(), config: z.record(z.string(), z.unknown()) }),
});

/** The settings by which the remote backends say where a state is. The others, such as a profile, differ by caller. */
const LOCATION_SETTINGS = [
  'bucket',
  'container_name',
  'key',
  'path',
  'prefix',
  'schema_name',
  'secret_suffix',
];

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

/** The folder that people work in. Terragrunt runs a unit's code in a cache below it. */
const workingFolder = ({ root }: Project): string => root.split(`${sep}.terragrunt-cache${sep}`)[0] ?? root;

export function pathInRepository(project: Project): string | undefined {
  const repository = repositoryOf(workingFolder(project));
  return repository && (relative(repository, workingFolder(project)) || '.');
}

/** Where the state is kept: a remote backend's settings, or for a local state its folder in the repository. */
export function stateLocation(project: Project): unknown[] {
  const [, backend] = attempt(() => {
    const saved = readFileSync(join(project.dataFolder, 'terraform.tfstate'), 'utf8');
    return backendSchema.parse(JSON.parse(saved)).backend;
  });
  if (!backend || backend.type === 'local') return [pathInRepository(project)];
  const { type, config } = backend;
  // The http backend's address may start with a user and a password.
  const urlPath = type === 'http' && URL.parse(String(config.address))?.pathname;
  return [type, urlPath, ...LOCATION_SETTINGS.map((name) => config[name] ?? null)];
}

/**
 * A digest that is the same from any checkout of one state and workspace, and differs for any other. The lineage
 * alone would not do: a state that was split off another keeps it.
 */
export async function stateIdentity(project: Project): Promise<string> {
  const { folder, workspace, program } = project;
  const pulled = await pullState(project);
  const [, state] = attempt(() => stateSchema.parse(JSON.parse(pulled)));
  if (!state) {
    throw new UserError(
      `${folder} has no state in workspace ${workspace}. Apply first, and check that "${program.command} init" was run with the right backend.`,
    );
  }
  return sha256(Buffer.from(JSON.stringify([state.lineage, workspace, ...stateLocation(project)])));
}

/** The project as a colleague would run it: from the top of its repository, with the program on their PATH. */
export function asColleaguesRunIt(project: Project): Project {
  const folder = pathInRepository(project) ?? (relative('.', workingFolder(project)) || '.');
  const command = project.program.isOpenTofu ? 'tofu' : 'terraform';
  return { ...project, folder, program: { ...project.program, command } };
}

/** A name for the state's bindings, such as `envs/prod/default`: the folder, then the workspace. */
export function stateName(project: Project): string {
  const path = pathInRepository(project) ?? '.';
  return `${path === '.' ? basename(workingFolder(project)) : path}/${project.workspace}`;
}
