import { shortHash } from '../checks/words.ts';
import type { Config } from '../model/config.ts';
import type { Remedy, Target } from '../model/remedy.ts';
import type { Row } from '../model/row.ts';
import { obstacleTo } from './fit.ts';
import { desiredFailed, subjectTrack } from './needs.ts';
import { STOP_PROTECTED, stopBlocker, stopLosses } from './offers/hazards.ts';
import type { Survey } from './offers/survey.ts';
import { targetOf } from './targets.ts';

/** What a remedy would do to one instance. */
export interface Proposal {
  steps: string[];
  warnings: string[];
  /** A stop would destroy something. */
  destructive?: boolean;
  /** The desired version has failed somewhere, so it is offered but not recommended. */
  suspect?: boolean;
  /** How many instances a refresh would replace. */
  replaces?: number;
}
export type Answer = Proposal | { refusal: string };

const TERRAFORM_REVERTS =
  'If Terraform sets other user data for it and has no ignore_changes, the next apply reverts this.';

const writeStep = ({ desiredHash }: Target): string => `Write user data ${shortHash(desiredHash ?? '')}`;

async function proposeRun(facts: Survey, row: Row, target: Target): Promise<Answer> {
  const plan = await facts.content.plan(target, row.instance.platform);
  if ('refusal' in plan) return plan;
  const warnings = [...plan.warnings];
  if (await facts.isAgentOffline(row)) {
    warnings.push('The SSM agent is not online. An instance is skipped if it still is not.');
  }
  return { steps: plan.steps, warnings };
}

async function proposeStore(facts: Survey, row: Row, target: Target, config: Config): Promise<Answer> {
  if (await facts.isStoreWaiting(row))
    return { refusal: 'This version is already waiting for the next stop.' };
  const when = `once it has been stopped for 10 minutes, within ${config.expiry.storeDays} days`;
  return { steps: [`${writeStep(target)} ${when}`], warnings: [TERRAFORM_REVERTS] };
}

async function proposeRestart(facts: Survey, row: Row, target: Target): Promise<Answer> {
  const stop = await facts.stopFacts(row);
  const blocker = stopBlocker(stop) ?? ((await facts.isStopProtected(row)) ? STOP_PROTECTED : undefined);
  if (blocker || !stop) return { refusal: blocker ?? '' };
  const runs = await facts.content.runsAfterRestart(target);
  const run = runs ? await proposeRun(facts, row, target) : { steps: [], warnings: [] };
  if ('refusal' in run) return run;
  const losses = stopLosses(stop, row.instance);
  return {
    steps: ['Stop the instance', writeStep(target), 'Start the instance', ...run.steps],
    warnings: [...losses, ...run.warnings, TERRAFORM_REVERTS],
    destructive: losses.length > 0,
  };
}

function both(first: Answer, second: Answer): Answer {
  if ('refusal' in first) return first;
  if ('refusal' in second) return second;
  return { steps: [...first.steps, ...second.steps], warnings: [...first.warnings, ...second.warnings] };
}

async function draft(
  config: Config,
  facts: Survey,
  remedy: Remedy,
  row: Row,
  target: Target,
): Promise<Answer> {
  switch (remedy) {
    case 'run':
      return proposeRun(facts, row, target);
    case 'store':
      return proposeStore(facts, row, target, config);
    case 'run-and-store':
      return both(await proposeRun(facts, row, target), await proposeStore(facts, row, target, config));
    case 'restart':
      return proposeRestart(facts, row, target);
    case 'refresh':
      return facts.refreshPlan(row);
  }
}

function whyBusy(row: Row): string | undefined {
  const { attempt } = subjectTrack(row);
  return attempt?.outcome === 'started' && attempt.deadline > Date.now()
    ? 'A script is running on it now.'
    : undefined;
}

async function pastFailure(facts: Survey, row: Row): Promise<string | undefined> {
  if (desiredFailed(subjectTrack(row))) {
    return 'The last try at this version did not succeed, and may have done part of its work.';
  }
  return (await facts.hasFailed(row))
    ? 'This version has failed before, on at least one instance.'
    : undefined;
}

/** What the remedy would do to this instance, or why it will not. */
export async function propose(config: Config, facts: Survey, remedy: Remedy, row: Row): Promise<Answer> {
  const target = targetOf(config, row);
  const refusal = whyBusy(row) ?? obstacleTo(remedy, row) ?? (await facts.content.flaw(target));
  if (refusal) return { refusal };
  const answer = await draft(config, facts, remedy, row, target);
  if ('refusal' in answer) return answer;
  const failure = await pastFailure(facts, row);
  return failure ? { ...answer, warnings: [failure, ...answer.warnings], suspect: true } : answer;
}
