import { once } from 'es-toolkit';
import { UserError } from '../../model/errors.ts';
import { contentReader } from './contents.ts';
import { parseProbedPlan } from './probed-plan.ts';
import type { Project } from './project.ts';
import { type RenderedResource, renderedResources } from './resources.ts';
import { type PlanRequest, planInScratch } from './scratch-plan.ts';
import { sensitivityOf } from './sensitive.ts';

export interface Rendering {
  project: Project;
  resources: RenderedResource[];
  /** Sensitive values, to look for in what an instance holds before it is shown. */
  secrets: string[];
}

/**
 * Works out the user data that the code wants for each instance and group in the project's state, whatever
 * `ignore_changes` hides.
 */
export async function render(project: Project, request: PlanRequest = { probes: 'now' }): Promise<Rendering> {
  const { configuration } = project;
  const { json, marker } = await planInScratch(project, request);
  const plan = parseProbedPlan(json);
  const sensitivity = sensitivityOf(plan, configuration);
  const planElsewhere = once(async () => parseProbedPlan((await planInScratch(project, request)).json));
  const contentOf = contentReader({ plan, configuration, sensitivity, marker, planElsewhere });
  const resources = await renderedResources(plan.state, configuration, contentOf);
  return { project, resources, secrets: sensitivity.values };
}

/** The wrong workspace or backend has an empty state, which must not pass for a clean fleet. */
export function requireInstances({ project, resources }: Rendering): void {
  if (resources.length > 0) return;
  throw new UserError(
    `The state of ${project.folder} (workspace ${project.workspace}) has no instance or Auto Scaling group. Check the folder and the workspace, and that "${project.program.command} init" was run with the right backend.`,
  );
}
