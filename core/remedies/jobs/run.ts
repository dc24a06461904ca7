import { describeFailure, wasThrottled } from '../../aws/failures.ts';
import { wasRefused } from '../../aws/refusals.ts';
import { findCommand, readFinishedCommand, sendCommandOnce } from '../../aws/run-command.ts';
import type { Job, RunResult, Verdict } from '../../model/job.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { putFailure } from '../../store/ledger.ts';
import { readPause } from '../../store/pause.ts';
import { sharePayload } from '../../store/payloads.ts';
import { readRow } from '../../store/rows.ts';
import { sha256 } from '../../userdata/hash.ts';
import { freshRow } from '../lease.ts';
import { commandParameters, DOCUMENT_NAME, outputLocation, STEP_NAMES } from '../run/payload/protocol.ts';
import { recordStart } from './attempt.ts';
import { conclude, move, type Rollout, type Step, skipped, timeIn } from './move.ts';
import { GONE, lateStop } from './recheck.ts';
import { runResultOf, verdictOf } from './run-result.ts';

/** How long SSM may take to hand the command to the agent. The link outlasts it. */
const DELIVERY = 5 * MINUTE;
const LINK_LIFETIME = 10 * MINUTE;

/** How long ListCommands may take to show a command. It covers a difference between the clocks too. */
const LISTING_DELAY = 5 * MINUTE;

/** How long a throttled send is tried again, counted from the first try. */
const THROTTLING_PATIENCE = 10 * MINUTE;

const scriptTimeout = ({ service }: Rollout): number => service.config.rollout.scriptTimeoutMinutes * MINUTE;

/** By then SSM has given a final status, if it is ever going to. */
const longestRun = (rollout: Rollout): number => DELIVERY + scriptTimeout(rollout) + 5 * MINUTE;

const commentOf = ({ approvalId, target }: Job): string =>
  `userdata-drift ${approvalId} ${target.instanceId}`;

export function finishRun(rollout: Rollout, job: Job, runResult: RunResult): Promise<Job> {
  const mayHaveHarmed = runResult.outcome === 'failed' || runResult.outcome === 'unknown';
  const alongside = mayHaveHarmed
    ? [putFailure(rollout.service.table, job.target.desiredHash ?? '', job.approvalId)]
    : [];
  return move(rollout, job, 'closing', { runResult, verdict: verdictOf(runResult) }, { alongside });
}

/** Reached only by the caller that has just moved the job to `sending`. */
async function send(rollout: Rollout, job: Job, Parameters: Record<string, string[]>): Promise<Job> {
  const input = { DocumentName: DOCUMENT_NAME, Comment: commentOf(job), TimeoutSeconds: DELIVERY / SECOND };
  let commandId: string | undefined;
  try {
    commandId = await sendCommandOnce(job.target, { ...input, Parameters });
  } catch (error) {
    const patient = Date.now() - (job.sentAt ?? 0) < THROTTLING_PATIENCE;
    if (wasThrottled(error) && patient) return move(rollout, job, 'preparing');
    if (!wasRefused(error) && !wasThrottled(error)) return job;
    return finishRun(rollout, job, { outcome: 'not-started', why: `SendCommand ${describeFailure(error)}.` });
  }
  return commandId ? move(rollout, job, 'executing', { commandId }) : job;
}

function decline(rollout: Rollout, job: Job, verdict: Verdict): Promise<Job> {
  const soFar = job.wroteAt ? 'It was restarted and rewritten, but nothing was run. ' : '';
  return conclude(rollout, job, { ...verdict, why: soFar + verdict.why });
}

export const prepare: Step = async (rollout, job) => {
  const { service, content } = rollout;
  if ((await readPause(service.table)) && !(await lateStop(rollout))) return job;
  // A job that has been waiting here no longer knows what is desired.
  const waited = timeIn(job) > 2 * SECOND || job.sentAt !== undefined;
  const row = await (waited ? freshRow(service, job.target) : readRow(service.table, job.target));
  if (!row) return decline(rollout, job, GONE);
  const plan = await content.plan(job.target, row.instance.platform);
  if ('refusal' in plan) return decline(rollout, job, skipped(plan.refusal));

  const parameters = commandParameters({
    url: await sharePayload(service.deployment, job, plan.payload, LINK_LIFETIME),
    sha256: sha256(plan.payload),
    approvalId: job.approvalId,
    timeoutSeconds: scriptTimeout(rollout) / SECOND,
  });
  const objection = (await lateStop(rollout)) ?? (await recordStart(rollout, job, longestRun(rollout)));
  if (objection) return decline(rollout, job, objection);
  const patch = { sentAt: job.sentAt ?? Date.now(), platform: row.instance.platform };
  return send(rollout, await move(rollout, job, 'sending', patch), parameters);
};

/** The send may or may not have happened. It is looked for by its comment, and never repeated. */
export const findSent: Step = async (rollout, job) => {
  const commandId = await findCommand(job.target, commentOf(job), job.since - LISTING_DELAY);
  if (commandId) return move(rollout, job, 'executing', { commandId });
  if (timeIn(job) < LISTING_DELAY) return job;
  return finishRun(rollout, job, { outcome: 'unknown', why: 'SSM never confirmed the command.' });
};

export const awaitResult: Step = async (rollout, job) => {
  const { target, commandId = '', platform = 'linux' } = job;
  const finished = await readFinishedCommand(target, commandId, STEP_NAMES[platform]);
  if (finished)
    return finishRun(rollout, job, runResultOf(finished, outputLocation(platform, job.approvalId)));
  if (timeIn(job) < longestRun(rollout)) return job;
  return finishRun(rollout, job, {
    outcome: 'unknown',
    why: `SSM never reported an end to command ${commandId}.`,
  });
};
