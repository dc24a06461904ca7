import { hasStopProtection, readStopFacts } from '../../aws/stop-facts.ts';
import { scopeKey } from '../../model/scope.ts';
import { allows } from '../../model/tags.ts';
import type { Propose } from '../interface.ts';
import { propose as proposeRun } from '../run/proposal.ts';
import { describeWrite, TERRAFORM_REVERTS } from '../store/proposal.ts';
import { idsIn } from '../targets.ts';
import { STOP_PROTECTED, stopBlocker, stopLosses } from './hazards.ts';
import { remedy } from './remedy.ts';

/** Stop protection takes a call for each instance. For more than this, it is read only just before each stop. */
const MAX_PROTECTION_READS = 20;

export const propose: Propose = async (context, row, target) => {
  const { instance } = row;
  const { rows, shared, content } = context;
  const restartable = await shared('restartable', async () =>
    rows.filter((each) => allows(each.instance.tags, remedy.allowLevel)),
  );
  const factsById = await shared(`stop facts ${scopeKey(instance)}`, () =>
    readStopFacts(instance, idsIn(instance, restartable)),
  );
  const facts = factsById.get(instance.instanceId);
  const blocker = stopBlocker(facts);
  if (blocker || !facts) return { refusal: blocker ?? '' };
  if (restartable.length <= MAX_PROTECTION_READS && (await hasStopProtection(instance))) {
    return { refusal: STOP_PROTECTED };
  }

  const runs = await content.runsAfterRestart(target);
  const run = runs ? await proposeRun(context, row, target) : { steps: [], warnings: [] };
  if ('refusal' in run) return run;
  const losses = stopLosses(facts, instance);
  return {
    steps: ['Stop the instance', describeWrite(target), 'Start the instance', ...run.steps],
    warnings: [...losses, ...run.warnings, TERRAFORM_REVERTS],
    destructive: losses.length > 0,
  };
};
