import { describeFailure, wasThrottled } from '../../aws/failures.ts';
import { readPower } from '../../aws/power.ts';
import { wasRefused } from '../../aws/refusals.ts';
import { findCommand, isAgentOnline, readFinishedCommand, sendCommandOnce } from '../../aws/run-command.ts';
import { errorName } from '../../model/errors.ts';
import type { Job, RunResult } from '../../model/job.ts';
import { trackOf } from '../../model/knowledge.ts';
import type { Row } from '../../model/row.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { deletePayload, sharePayload } from '../../store/payloads.ts';
import { sha256 } from '../../userdata/hash.ts';
import { recordFailure } from '../failures.ts';
import { NOT_WATCHED, obstacleTo } from '../fit.ts';
import { currentRow } from '../fresh-reads.ts';
import type { Phase, RemedySteps } from '../interface.ts';
import type { Objection } from '../job.ts';
import {
  conclude,
  type JobContext,
  mayContinue,
  move,
  refused,
  type Step,
  skipped,
  timeInPhase,
} from '../job.ts';
import { recordOutcome, recordStart } from './attempt.ts';
import { commandParameters, DOCUMENT_NAME, outputLocation, STEP_NAMES } from './payload/protocol.ts';
import { remedy } from './remedy.ts';
import { runResultOf, verdictOf } from './result.ts';

/** How long SSM may take to hand the command to the agent. The link outlasts it. */
const DELIVERY = 5 * MINUTE;
const LINK_LIFETIME = 10 * MINUTE;

/** How long ListCommands may take to show a command. It covers a difference between the clocks too. */
const LISTING_DELAY = 5 * MINUTE;

/** How long a throttled send is tried again, counted from the first try. */
const THROTTLING_PATIENCE = 10 * MINUTE;

const scriptTimeout = ({ service }: JobContext): number =>
  service.config.rollout.scriptTimeoutMinutes * MINUTE;

/** By then SSM has given a final status, if it is ever going to. */
const longestRun = (context: JobContext): number => DELIVERY + scriptTimeout(context) + 5 * MINUTE;

const commentOf = ({ approvalId, target }: Job): string =>
  `userdata-drift ${approvalId} ${target.instanceId}`;

async function finishRun(context: JobContext, job: Job, runResult: RunResult): Promise<Job> {
  const { service } = context;
  // An instance that was terminated under a script says nothing about the script.
  const wasTerminated = async () => (await readPower(job.target).catch(() => undefined))?.state === 'gone';
  const isSuspect =
    runResult.outcome === 'failed' || (runResult.outcome === 'unknown' && !(await wasTerminated()));
  const alongside = isSuspect ? [await recordFailure(service, job.target, job.approvalId)] : [];
  return move(context, job, 'closing', { runResult, verdict: verdictOf(runResult) }, { alongside });
}

/** Reached only by the caller that has just moved the job to `sending`. */
async function send(context: JobContext, job: Job, Parameters: Record<string, string[]>): Promise<Job> {
  const input = { DocumentName: DOCUMENT_NAME, Comment: commentOf(job), TimeoutSeconds: DELIVERY / SECOND };
  let commandId: string | undefined;
  try {
    commandId = await sendCommandOnce(job.target, { ...input, Parameters });
  } catch (error) {
    const patient = Date.now() - (job.sentAt ?? 0) < THROTTLING_PATIENCE;
    if (wasThrottled(error) && patient) return move(context, job, 'preparing');
    if (!wasRefused(error) && !wasThrottled(error)) return job;
    return finishRun(context, job, { outcome: 'not-started', why: `SendCommand ${describeFailure(error)}.` });
  }
  return commandId ? move(context, job, 'executing', { commandId }) : job;
}

function decline(context: JobContext, job: Job, objection: Objection): Promise<Job> {
  const soFar = job.wroteAt ? 'It was restarted and rewritten, but nothing was run.' : '';
  return conclude(context, job, refused(objection, soFar));
}

const prepare: Step = async (context, job) => {
  const { service, content } = context;
  const row = await currentRow(service, job);
  if (!row) return decline(context, job, { why: NOT_WATCHED });
  const plan = await content.plan(job.target, row);
  if ('refusal' in plan) return decline(context, job, { why: plan.refusal });

  const parameters = commandParameters({
    url: await sharePayload(service.deployment, job, plan.payload, LINK_LIFETIME),
    sha256: sha256(plan.payload),
    approvalId: job.approvalId,
    timeoutSeconds: scriptTimeout(context) / SECOND,
  });
  const target = job.wroteAt ? { ...job.target, storedHash: job.target.desiredHash } : job.target;
  const objection = await mayContinue(context, target, row);
  if (objection) return objection.wait ? job : decline(context, job, objection);
  const obstacle = obstacleTo(remedy, row);
  if (obstacle) return decline(context, job, { why: obstacle });
  if (!(await recordStart(context, job, row, longestRun(context)))) return job;
  const patch = { sentAt: job.sentAt ?? Date.now(), platform: row.instance.platform };
  return send(context, await move(context, job, 'sending', patch), parameters);
};

/** The send may or may not have happened. It is looked for by its comment, and never repeated. */
const findSent: Step = async (context, job) => {
  const commandId = await findCommand(job.target, commentOf(job), job.since - LISTING_DELAY);
  if (commandId) return move(context, job, 'executing', { commandId });
  if (timeInPhase(job) < LISTING_DELAY) return job;
  return finishRun(context, job, { outcome: 'unknown', why: 'SSM never confirmed the command.' });
};

const awaitResult: Step = async (context, job) => {
  const { target, commandId = '', platform = 'linux' } = job;
  const finished = await readFinishedCommand(target, commandId, STEP_NAMES[platform]);
  if (finished)
    return finishRun(context, job, runResultOf(finished, outputLocation(platform, job.approvalId)));
  if (timeInPhase(job) < longestRun(context)) return job;
  return finishRun(context, job, {
    outcome: 'unknown',
    why: `SSM never reported an end to command ${commandId}.`,
  });
};

const outcomeUnknown: Phase['giveUp'] = (context, job, why) =>
  finishRun(context, job, { outcome: 'unknown', why });

export const AGENT_OFFLINE = skipped('Its SSM agent is not online.');

/** The job, with the attempt that ours will replace. That is put back if ours never starts. */
export function withEarlierAttempt(job: Job, { knowledge }: Row): Job {
  return { ...job, earlierAttempt: trackOf(knowledge, job.target.subject).attempt };
}

export const steps: RemedySteps = {
  async begin(context, job, row) {
    if (!(await isAgentOnline(job.target))) return conclude(context, job, AGENT_OFFLINE);
    return move(context, withEarlierAttempt(job, row), 'preparing');
  },
  phases: {
    preparing: { step: prepare },
    sending: { step: findSent, giveUp: outcomeUnknown },
    executing: { step: awaitResult, giveUp: outcomeUnknown },
  },
  async finish(context, job) {
    const { deployment, log } = context.service;
    await deletePayload(deployment, job).catch((error: unknown) =>
      log.warn('A payload is left for the bucket to expire', {
        approvalId: job.approvalId,
        error: errorName(error),
      }),
    );
    await recordOutcome(context, job);
  },
};
