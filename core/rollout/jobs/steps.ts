import type { Remedy } from '../../model/remedy.ts';
import type { RemedySteps } from '../../remedies/interface.ts';

export async function stepsOf(name: Remedy): Promise<RemedySteps> {
  // The bundler resolves this pattern when it builds.
  const loaded: { steps: RemedySteps } = await import(`../../remedies/${name}/steps.ts`);
  return loaded.steps;
}
