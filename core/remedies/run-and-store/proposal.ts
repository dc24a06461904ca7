import type { Propose } from '../interface.ts';
import { propose as proposeRun } from '../run/proposal.ts';
import { propose as proposeStore } from '../store/proposal.ts';

export const propose: Propose = async (context, row, target) => {
  const run = await proposeRun(context, row, target);
  if ('refusal' in run) return run;
  const store = await proposeStore(context, row, target);
  if ('refusal' in store) return store;
  return { steps: [...run.steps, ...store.steps], warnings: [...run.warnings, ...store.warnings] };
};
