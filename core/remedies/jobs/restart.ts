import { describeFailure } from '../../aws/failures.ts';
import { readPower, startInstance, stopInstance } from '../../aws/power.ts';
import { wasRefused } from '../../aws/refusals.ts';
import { isAgentOnline } from '../../aws/run-command.ts';
import { hasStopProtection, readStopFacts } from '../../aws/stop-facts.ts';
import type { Job, Verdict } from '../../model/job.ts';
import type { Row } from '../../model/row.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { deleteOwedStart, putOwedStart } from '../../store/owed-starts.ts';
import { freshRow, verify } from '../lease.ts';
import { STOP_PROTECTED, stopBlocker } from '../offers/hazards.ts';
import { WRITE_SETTLES, writeDesired } from '../write.ts';
import { conclude, done, failed, move, type Rollout, type Step, skipped, timeIn } from './move.ts';
import { GONE, lateStop, noLongerCovered } from './recheck.ts';

const STOP_LIMIT = 15 * MINUTE;
const WRITE_LIMIT = 3 * MINUTE;
const START_LIMIT = 30 * MINUTE;
const BOOT_LIMIT = 15 * MINUTE;

/** An instance that is not running this long after our stop raises the alarm, whatever became of its job. */
const START_DUE = 20 * MINUTE;

/** DescribeInstances can go on saying `running` for a while after a stop was accepted. */
const STATE_SETTLES = 2 * MINUTE;

export const LEFT_STOPPED =
  'We stopped it and it is NOT RUNNING. Start it by hand; we try again at each sweep.';

export async function whyNotRestart({ target }: Job, { instance }: Row): Promise<Verdict | undefined> {
  const costsMore =
    instance.instanceType !== target.instanceType || (instance.hasAutoPublicIp && !target.hasAutoPublicIp);
  if (costsMore)
    return skipped('Its type or its public address has changed, so a stop may cost more than was approved.');
  const facts = await readStopFacts(target, [target.instanceId]);
  const blocker = stopBlocker(facts.get(target.instanceId));
  if (blocker) return skipped(blocker);
  return (await hasStopProtection(target)) ? skipped(STOP_PROTECTED) : undefined;
}

/** Records that the instance must be started, in the transaction that lets it be stopped. */
export function beginRestart(rollout: Rollout, job: Job, { instance }: Row): Promise<Job> {
  const { region, instanceId, launchTime } = instance;
  const stoppedAt = Date.now();
  const owed = { region, instanceId, approvalId: job.approvalId, stoppedAt, dueAt: stoppedAt + START_DUE };
  return move(
    rollout,
    job,
    'stopping',
    { launchTime },
    { alongside: [putOwedStart(rollout.service.table, owed)] },
  );
}

/** Every way out of a stop leads through here. */
export function startAgain(rollout: Rollout, job: Job, verdict?: Verdict): Promise<Job> {
  return move(rollout, job, 'starting', { verdict });
}

/** A job that faults have held up no longer knows what is desired. */
async function lateObjection(rollout: Rollout, job: Job): Promise<Verdict | undefined> {
  if (timeIn(job) <= 2 * SECOND) return undefined;
  const row = await freshRow(rollout.service, job.target);
  return row ? noLongerCovered(rollout, job.target, row) : GONE;
}

export const stop: Step = async (rollout, job) => {
  const { state, launchTime } = await readPower(job.target);
  if (state === 'stopped') return move(rollout, job, 'writing');
  if (state === 'gone') return startAgain(rollout, job, GONE);
  if (launchTime !== job.launchTime)
    return startAgain(rollout, job, skipped('Someone else restarted it meanwhile.'));
  if (timeIn(job) > STOP_LIMIT) return startAgain(rollout, job, failed('It did not stop within 15 minutes.'));
  if (state !== 'running') return job;
  const called = (await lateStop(rollout)) ?? (await lateObjection(rollout, job));
  if (called) return startAgain(rollout, job, called);
  try {
    await stopInstance(job.target);
    return job;
  } catch (error) {
    if (!wasRefused(error)) throw error;
    return startAgain(rollout, job, failed(`StopInstances ${describeFailure(error)}.`));
  }
};

export const write: Step = async (rollout, job) => {
  const { target } = job;
  if (job.wroteAt && Date.now() - job.wroteAt < WRITE_SETTLES) return job;
  const row = await freshRow(rollout.service, target);
  if (job.wroteAt && row?.knowledge.stored?.hash === target.desiredHash) return startAgain(rollout, job);
  const objection = row ? noLongerCovered(rollout, target, row) : GONE;
  if (objection)
    return startAgain(rollout, job, {
      ...objection,
      why: `It was restarted, but not rewritten. ${objection.why}`,
    });
  if (job.wroteAt && timeIn(job) > WRITE_LIMIT) {
    return startAgain(rollout, job, failed('EC2 did not confirm the write.'));
  }

  const writing = await move(rollout, job, 'writing', { wroteAt: Date.now() });
  let result: Awaited<ReturnType<typeof writeDesired>>;
  try {
    result = await writeDesired(rollout.service, target);
  } catch (error) {
    if (!wasRefused(error)) return writing;
    return startAgain(rollout, writing, failed(`Writing the user data ${describeFailure(error)}.`));
  }
  if (result === 'written') await verify(rollout.service, target, [target.instanceId]);
  const meddled = result === 'newer-write' ? 'wrote its user data' : 'started it';
  const verdict =
    result === 'written' ? undefined : skipped(`Someone else ${meddled} first, so we wrote nothing.`);
  return startAgain(rollout, writing, verdict);
};

export const start: Step = async (rollout, job) => {
  const { state, launchTime } = await readPower(job.target);
  const running = state === 'running' && (launchTime !== job.launchTime || timeIn(job) > STATE_SETTLES);
  if (running || state === 'gone') {
    const alongside = [deleteOwedStart(rollout.service.table, { ...job.target, approvalId: job.approvalId })];
    const verdict = job.verdict ?? (running ? undefined : failed('It was terminated during the restart.'));
    return move(rollout, job, verdict ? 'closing' : 'booting', { verdict }, { alongside });
  }
  const overdue = timeIn(job) > START_LIMIT;
  const giveUp = (cause: string) => conclude(rollout, job, failed(`${LEFT_STOPPED} ${cause}`));
  try {
    if (state === 'stopped') await startInstance(job.target);
  } catch (error) {
    // Usually a lack of capacity, which passes.
    return overdue ? giveUp(`StartInstances ${describeFailure(error)}.`) : job;
  }
  return timeIn(job) > START_LIMIT + STATE_SETTLES ? giveUp(`It is ${state}.`) : job;
};

export const awaitBoot: Step = async (rollout, job) => {
  const { service, content } = rollout;
  if (!(await content.runsAfterRestart(job.target))) {
    return conclude(rollout, job, done('It was restarted with the desired user data.'));
  }
  // SSM can go on saying Online from before the stop, so the agent is given time to come back.
  if (timeIn(job) > MINUTE && (await isAgentOnline(job.target))) {
    await freshRow(service, job.target);
    return move(rollout, job, 'preparing');
  }
  if (timeIn(job) < BOOT_LIMIT) return job;
  return conclude(
    rollout,
    job,
    failed('It is running again, but its SSM agent did not come back, so nothing ran.'),
  );
};
