// However a run ends, all that it created goes, and nothing else is touched.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { DeleteParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { beforeAll, expect, it } from 'vitest';
import { nameOf, RUN_TAG } from '../../cli/selftest/names.ts';
import { RECORDS_PATH } from '../../cli/selftest/record.ts';
import { TAGS } from '../../core/model/tags.ts';
import { runSelftest, SELFTEST_CALLER } from '../../sandbox/demo/selftest-driver.ts';
import { leftBySelftests } from '../../sandbox/demo/selftest-leftovers.ts';
import { finishFirstSweep } from '../../sandbox/demo/stage.ts';
import { MINUTE, SLACK_CONFIG } from '../../sandbox/index.ts';
import { useSandbox } from '../support/sandbox.ts';
import { selftest } from '../support/selftest.ts';

const sandbox = useSandbox({
  config: { mode: 'remediate', slack: SLACK_CONFIG, bootDeadlineMinutes: 3, rollout: { bakeMinutes: 1 } },
});
beforeAll(() => finishFirstSweep(sandbox));

const own = (action) => ({ caller: SELFTEST_CALLER, action });
const cleanup = (...args) => runSelftest(sandbox, ['--cleanup', ...args, '--json']);
const latestRun = () =>
  sandbox.calls
    .findLast(({ action, params }) => action === 'PutParameter' && params.Name.startsWith(RECORDS_PATH))
    .params.Name.split('/')
    .at(-1);

/** Sends a run a signal once a call has taken effect, and before the caller hears of it. */
function signalled(signal, matcher, only) {
  let process;
  sandbox.faults.add(matcher, { after: () => process.kill(signal) }, { times: 1 });
  return runSelftest(sandbox, ['--group', '--only', only, '--yes', '--json'], {
    onStart(child) {
      process = child;
    },
  });
}

const MOMENTS = [
  ...[
    'PutParameter',
    'CreateRole',
    'PutRolePolicy',
    'CreateInstanceProfile',
    'AddRoleToInstanceProfile',
    'CreateSecurityGroup',
    'PutObject',
    'RunInstances',
    'TerminateInstances',
    'DeleteInstanceProfile',
  ].map((action) => ({ matcher: own(action), only: 'boot' })),
  ...['CreateLaunchTemplate', 'CreateAutoScalingGroup'].map((action) => ({
    matcher: own(action),
    only: 'group',
  })),
  { matcher: own('TransactWriteItems'), only: 'store' },
  { matcher: { caller: 'remediate', action: 'StopInstances' }, only: 'restart' },
  { matcher: { caller: 'remediate', action: 'StartInstanceRefresh' }, only: 'refresh' },
];

it.each(MOMENTS)(
  'leaves nothing that --cleanup cannot find when killed at $matcher.action',
  async ({ matcher, only }) => {
    expect((await signalled('SIGKILL', matcher, only)).code).toBeNull();
    expect(await leftBySelftests(sandbox)).toContain(`record ${RECORDS_PATH}/${latestRun()}`);
    const { code, json, stderr } = await cleanup();
    expect({ code, runs: json().runs }, stderr).toMatchObject({
      code: 0,
      runs: [{ run: latestRun(), leftovers: [] }],
    });
    expect(await leftBySelftests(sandbox)).toEqual([]);
  },
);

it.each([
  { signal: 'SIGINT', matcher: own('RunInstances'), only: 'boot' },
  { signal: 'SIGINT', matcher: { caller: 'remediate', action: 'StopInstances' }, only: 'restart' },
  { signal: 'SIGHUP', matcher: own('RunInstances'), only: 'boot' },
  { signal: 'SIGTERM', matcher: { caller: 'remediate', action: 'StartInstanceRefresh' }, only: 'refresh' },
])('cleans up by itself after $signal at $matcher.action', async ({ signal, matcher, only }) => {
  const { code, json } = await signalled(signal, matcher, only);
  expect(code).toBe(2);
  expect(json().assumptions.at(-1)).toMatchObject({
    id: only,
    status: 'not-tried',
    evidence: 'The run was interrupted.',
  });
  expect(await leftBySelftests(sandbox)).toEqual([]);
});

it('cleans up when Ctrl-C has also ended the program that read its output', async () => {
  let process;
  const after = () => {
    process.stdout.destroy();
    process.stderr.destroy();
    process.kill('SIGINT');
  };
  sandbox.faults.add(own('RunInstances'), { after }, { times: 1 });
  const { code } = await runSelftest(sandbox, ['--only', 'boot', '--yes'], {
    onStart(child) {
      process = child;
    },
  });
  expect({ code, left: await leftBySelftests(sandbox) }).toEqual({ code: 2, left: [] });
});

it('leaves the rest to --cleanup at a second Ctrl-C, and prints that command', async () => {
  let process;
  sandbox.faults.add(own('RunInstances'), { after: () => process.kill('SIGINT') }, { times: 1 });
  const pressAgain = async () => {
    // Two signals within a second count as one press.
    await sleep(1500);
    process.kill('SIGINT');
    await once(process, 'exit');
  };
  sandbox.faults.add(own('TerminateInstances'), { after: pressAgain }, { times: 1 });
  const { code, stderr } = await runSelftest(sandbox, ['--only', 'boot', '--yes'], {
    onStart(child) {
      process = child;
    },
  });
  const run = latestRun();
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(`selftest --cleanup ${run}`) });
  expect(await leftBySelftests(sandbox)).toContain(`role ${nameOf(run)}`);
  expect((await cleanup(run)).code).toBe(0);
  expect(await leftBySelftests(sandbox)).toEqual([]);
});

it('does not terminate an instance that a record names, and that no run launched', async () => {
  const instanceId = await sandbox.ec2.launch({ userData: '#!/bin/sh\necho production\n' });
  const record = { id: 'a'.repeat(12), region: sandbox.region, resources: ['instance'], instanceId };
  const Name = `${RECORDS_PATH}/${record.id}`;
  const Value = JSON.stringify({ ...record, members: [], approvals: [] });
  await sandbox.client(SSMClient).send(new PutParameterCommand({ Name, Type: 'String', Value }));
  const from = sandbox.calls.length;
  const { code, stdout, stderr } = await cleanup();
  await sandbox.client(SSMClient).send(new DeleteParameterCommand({ Name }));
  expect(code).toBe(2);
  expect(stdout + stderr).toContain('did not launch');
  expect(sandbox.calls.slice(from).map(({ action }) => action)).not.toContain('TerminateInstances');
});

it('leaves alone an instance that has copied its tags, and its findings', async () => {
  await sandbox.publish('web', '#!/bin/sh\necho new\n');
  await signalled('SIGKILL', own('RunInstances'), 'boot');
  const tags = { Name: 'copy', [RUN_TAG]: latestRun(), [TAGS.desired]: 'web', [TAGS.allow]: 'restart' };
  const bystander = await sandbox.ec2.launch({ userData: '#!/bin/sh\necho old\nexit 1\n', tags });
  await sandbox.advance(5 * MINUTE);
  const rowOf = async () =>
    (await sandbox.items())
      .filter(({ pk, sk }) => pk.startsWith('INSTANCES#') && sk.endsWith(bystander))
      .map(({ findings, otherFindings }) => findings ?? otherFindings);
  const before = await rowOf();
  expect(JSON.stringify(before)).toMatch(/boot-failed/);
  const since = sandbox.calls.length;

  expect((await cleanup()).code).toBe(0);
  expect((await selftest(sandbox, ['--only', 'restart'])).code).toBe(0);

  const changes = sandbox.calls
    .slice(since)
    .filter(
      ({ service, action }) => ['ec2', 'ssm'].includes(service) && !/^(Describe|Get|List)/.test(action),
    );
  expect(JSON.stringify(changes)).not.toContain(bystander);
  expect(await rowOf()).toEqual(before);
  expect((await leftBySelftests(sandbox)).map((left) => left.replace(/(BOOT-FAILURES) .*/, '$1'))).toEqual([
    `instance ${bystander}`,
    'item INSTANCES#BOOT-FAILURES',
  ]);
  await sandbox.cli(['accept', bystander, '--status', 'boot-failed']);
  await sandbox.ec2.terminate(bystander);
});

it('keeps two runs apart, and --cleanup away from a run that is under way', async () => {
  let meanwhile;
  const first = await selftest(sandbox, ['--only', 'restart'], {
    async onSleep() {
      meanwhile ??= await Promise.all([selftest(sandbox, ['--only', 'run']), cleanup()]);
    },
  });
  const [second, cleaned] = meanwhile;
  expect([first.code, second.code, cleaned.code]).toEqual([0, 0, 0]);
  expect(cleaned.json()).toMatchObject({ runs: [], underWay: expect.arrayContaining([first.run]) });
  expect(await leftBySelftests(sandbox)).toEqual([]);
});

it("waits out another machine's run, unless it is named", async () => {
  const put = (id) => {
    const process = { machine: 'another', pid: 1, seenAt: sandbox.now() };
    const Value = JSON.stringify({
      id,
      region: sandbox.region,
      resources: ['role'],
      members: [],
      approvals: [],
      process,
    });
    return sandbox
      .client(SSMClient)
      .send(new PutParameterCommand({ Name: `${RECORDS_PATH}/${id}`, Value, Type: 'String' }));
  };
  const [named, silent] = ['aaaaaaaaaaaa', 'bbbbbbbbbbbb'];
  await Promise.all([named, silent].map(put));
  expect((await cleanup()).json()).toMatchObject({ runs: [] });
  expect((await cleanup(named)).json()).toMatchObject({ runs: [{ run: named }] });
  await sandbox.advance(11 * MINUTE);
  expect((await cleanup('--dry-run')).json()).toMatchObject({ runs: [{ run: silent }] });
  expect((await cleanup()).json()).toMatchObject({ runs: [{ run: silent }] });
  expect(await leftBySelftests(sandbox)).toEqual([]);
});

it('says what it could not remove, warns the next run, and finishes later', async () => {
  const denial = sandbox.faults.add(own('TerminateInstances'), 'deny');
  const { code, failed, leftovers, stderr, run } = await selftest(sandbox, ['--only', 'boot']);
  expect({ code, failed }).toEqual({ code: 2, failed: [] });
  expect(leftovers.map(({ what }) => what)).toEqual(['instance', 'security-group', 'role', 'script']);
  expect(stderr).toContain(`selftest --cleanup ${run}`);
  expect((await runSelftest(sandbox, ['--dry-run'])).stderr).toContain(`selftest --cleanup ${run}`);
  denial.remove();
  expect((await runSelftest(sandbox, ['--cleanup'])).stdout).toContain(`Removed ${nameOf(run)}`);
  expect(await leftBySelftests(sandbox)).toEqual([]);
});

it("does not take the caller's own lack of rights for a failure, or for a leftover", async () => {
  sandbox.faults.add({ caller: SELFTEST_CALLER, service: 'iam' }, 'deny');
  const { code, results, leftovers } = await selftest(sandbox, ['--only', 'boot']);
  expect({ code, leftovers }).toEqual({ code: 2, leftovers: [] });
  expect(results.read).toMatchObject({
    status: 'not-tried',
    undecided: true,
    evidence: expect.stringContaining('denied'),
  });
  expect(await leftBySelftests(sandbox)).toEqual([]);
});

it('waits for IAM to reach EC2, and survives lost answers', async () => {
  const message =
    'Value (x) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name';
  const faults = [
    sandbox.faults.add(own('RunInstances'), { error: 'InvalidParameterValue', message }, { times: 2 }),
    ...['CreateRole', 'CreateInstanceProfile', 'AddRoleToInstanceProfile', 'CreateSecurityGroup'].map(
      (action) => sandbox.faults.add(own(action), 'lose-response', { times: 1 }),
    ),
  ];
  const { code, stdout } = await selftest(sandbox, ['--only', 'read']);
  expect(code, stdout).toBe(0);
  expect(faults.map(({ hits }) => hits)).toEqual([2, 1, 1, 1, 1]);
  expect(await leftBySelftests(sandbox)).toEqual([]);
});
