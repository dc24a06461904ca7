import type { Remedy } from '../../model/remedy.ts';
import type { RemedySteps } from '../../remedies/interface.ts';

export async function stepsOf(remedy: Remedy): Promise<RemedySteps> {
  // The bundler resolves this pattern when it builds.
  const loaded: { steps: RemedySteps } = await import(`../../remedies/${remedy}/steps.ts`);
  return loaded.steps;
}
