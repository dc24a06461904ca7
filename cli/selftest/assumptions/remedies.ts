// Each remedy for a standalone instance, carried out by the deployment with a script that only prints a line.

import { readPower } from '../../../core/aws/power.ts';
import { isAgentOnline } from '../../../core/aws/run-command.ts';
import { readUserData } from '../../../core/aws/user-data.ts';
import { STORE_AFTER_STOP } from '../../../core/model/job.ts';
import { isSettled, type Remedy } from '../../../core/model/remedy.ts';
import { MINUTE } from '../../../core/model/time.ts';
import { sha256 } from '../../../core/userdata/hash.ts';
import { awaitApproval, DETECT_ONLY, failureOf, isDone, tryRemedy } from '../approvals.ts';
import { type Assumption, fail, type Outcome, pass } from '../assumption.ts';
import { scriptOf } from '../names.ts';
import { awaitBoots, awaitDesired, EVENT_LIMIT, rowsIf, sweepLimit } from '../observe.ts';
import { bringTo, instance } from '../resources/instance.ts';
import { publishScript } from '../resources/script.ts';
import { mayRemedy, Obstacle, type Run } from '../run.ts';
import { minutes } from '../wait.ts';

const AGENT_LIMIT = 10 * MINUTE;
const RUN_LIMIT = 15 * MINUTE;
/** Longer than `restart` goes on trying to start an instance, so that its own reason is the one reported. */
const RESTART_LIMIT = 50 * MINUTE;

export const whyNoRemedies = (run: Pick<Run, 'service'>): string | false => !mayRemedy(run) && DETECT_ONLY;

async function awaitAgent(run: Run): Promise<boolean | undefined> {
  const ref = await instance(run);
  await bringTo(run, 'running');
  return run.waitFor('the SSM agent', AGENT_LIMIT, () => isAgentOnline(ref));
}

/** Publishes a script of the remedy's own, and approves the remedy for it. */
async function apply(
  run: Run,
  remedy: Remedy,
  follow: (approvalId: string) => Promise<Outcome>,
): Promise<Outcome> {
  const targets = [await instance(run)];
  async function drift() {
    await awaitBoots(run, targets);
    if (remedy !== 'store' && !(await awaitAgent(run)))
      throw new Obstacle('The SSM agent is no longer online.');
    return awaitDesired(run, targets, await publishScript(run, scriptOf(run.record.id, remedy)));
  }
  return tryRemedy(run, { remedy, targets, drift, follow });
}

/** A failure, unless the approval is done and the guest has reported that the remedy's script ran. */
async function whyNotRun(run: Run, remedy: Remedy, id: string, limit: number): Promise<Outcome | undefined> {
  const approval = await awaitApproval(run, id, limit);
  if (!isDone(approval)) return failureOf(approval, limit);
  const hash = sha256(scriptOf(run.record.id, remedy));
  const hasReceipt = await rowsIf(run, [await instance(run)], ({ knowledge: { userData } }) => {
    return userData.ran?.evidence === 'receipt' && userData.ran.hash === hash;
  });
  return hasReceipt ? undefined : fail(`${remedy} is done, but the guest has not reported its script.`);
}

/** A failure, unless EC2 itself gives the remedy's script as the instance's user data. */
async function whyNotStored(run: Run, remedy: Remedy): Promise<Outcome | undefined> {
  const ref = await instance(run);
  const isStored = await run.waitFor('EC2 to show the write', EVENT_LIMIT, async () =>
    scriptOf(run.record.id, remedy).equals(await readUserData(ref)),
  );
  return isStored ? undefined : fail(`${remedy} is done, but EC2 gives other user data.`);
}

async function expectStoreAtStop(run: Run, remedy: Remedy, id: string): Promise<Outcome> {
  await bringTo(run, 'stopped');
  const limit = STORE_AFTER_STOP + sweepLimit(run);
  const approval = await awaitApproval(run, id, limit, isSettled);
  if (approval.stores.written === 0) return failureOf(approval, limit);
  return (
    (await whyNotStored(run, remedy)) ?? pass('The user data was written while the instance was stopped.')
  );
}

const WRITE_FIX =
  "Have your service control policies admit ec2:ModifyInstanceAttribute for the remediate function's role.";

export const REMEDIES: Assumption[] = [
  {
    id: 'agent',
    claim: 'The SSM agent comes online in this subnet',
    fix: 'Give the subnet a route to the ssm and ssmmessages endpoints, or pass another --subnet. The image needs the agent.',
    needs: ['read'],
    whyNot: whyNoRemedies,
    minutes: 1,
    attempt: async (run) =>
      (await awaitAgent(run))
        ? pass('The agent is online.')
        : fail(`The agent was not online after ${minutes(AGENT_LIMIT)}.`),
  },
  {
    id: 'run',
    claim:
      'The durable function runs, the agent accepts our document, and the guest can fetch the presigned URL',
    fix: 'Give the subnet a route to S3 in the home Region, and have your policies admit ssm:SendCommand. The log /aws/lambda/userdata-drift-remediate has the rest.',
    needs: ['agent'],
    whyNot: whyNoRemedies,
    minutes: 2,
    attempt: (run) =>
      apply(
        run,
        'run',
        async (id) =>
          (await whyNotRun(run, 'run', id, RUN_LIMIT)) ??
          pass('The guest ran the script, and reported exit code 0.'),
      ),
  },
  {
    id: 'restart',
    claim: 'IAM admits the stop, the write and the start, as the dry run of the start says',
    fix: "Have your policies admit ec2:StopInstances, ec2:ModifyInstanceAttribute and ec2:StartInstances for the remediate function's role and, with --kms-key, kms:CreateGrant. Until then, tag no instance restart.",
    needs: ['run'],
    whyNot: whyNoRemedies,
    minutes: 5,
    attempt: (run) =>
      apply(run, 'restart', async (id) => {
        const failure =
          (await whyNotRun(run, 'restart', id, RESTART_LIMIT)) ?? (await whyNotStored(run, 'restart'));
        if (failure) return failure;
        const { state } = await readPower(await instance(run));
        const key = run.options.kmsKey
          ? 'Its volume is under your key.'
          : 'A customer key was not tried: pass --kms-key.';
        return state === 'running'
          ? pass(`The instance was stopped, rewritten and started, and ran the script. ${key}`)
          : fail(`restart is done, but the instance is ${state}.`);
      }),
  },
  {
    id: 'run-and-store',
    claim: 'A write that waits for a stop is made ten minutes into it',
    fix: WRITE_FIX,
    needs: ['run'],
    whyNot: whyNoRemedies,
    minutes: 13,
    attempt: (run) =>
      apply(
        run,
        'run-and-store',
        async (id) =>
          (await whyNotRun(run, 'run-and-store', id, RUN_LIMIT)) ??
          expectStoreAtStop(run, 'run-and-store', id),
      ),
  },
  {
    id: 'store',
    claim: 'IAM admits ModifyInstanceAttribute by the key ec2:Attribute or ec2:Attribute/UserData',
    fix: WRITE_FIX,
    needs: ['read'],
    whyNot: whyNoRemedies,
    minutes: 1,
    attempt: (run) => apply(run, 'store', (id) => expectStoreAtStop(run, 'store', id)),
  },
];
