import { AutoScalingClient, DescribeAutoScalingGroupsCommand } from '@aws-sdk/client-auto-scaling';
import { afterEach, describe, expect, it } from 'vitest';
import { templateOf } from '../../core/aws/refreshes.ts';
import { ACCOUNT, HOUR, MINUTE, SLACK_CONFIG, textOf } from '../../sandbox/index.ts';
import { crashTester } from '../support/crashes.ts';
import { remedyHelpers, script } from '../support/remedies.ts';
import { useSandbox } from '../support/sandbox.ts';

const sb = useSandbox({
  config: {
    mode: 'remediate',
    slack: SLACK_CONFIG,
    grace: { instanceMinutes: 0 },
    expiry: { storeDays: 1 },
    bootDeadlineMinutes: 3,
    refreshRoles: [`arn:aws:iam::${ACCOUNT}:role/web`],
  },
});
const t = remedyHelpers(sb);
const by = (action: string) => ({ caller: 'remediate', action });
const writes = (id: string) => t.calls('ModifyInstanceAttribute', id).length;
const NO_CAPACITY = { error: 'InsufficientInstanceCapacity', status: 500 };

afterEach(() => expect(sb.denials).toEqual([]));

async function stopFor(id: string, duration: number) {
  await sb.ec2.stop(id);
  await sb.advance(duration);
}

describe('store', () => {
  it('holds no lease while it waits, misses a quick restart, and writes ten minutes into a stop', async () => {
    const { id, v1, v2 } = await t.outdated();
    const approval = await t.approve(id, 'run-and-store');
    expect((await t.finish(approval)).stores.waiting).toBe(1);
    expect((await t.row(id)).lease).toBeUndefined();

    await stopFor(id, 5 * MINUTE);
    await sb.ec2.start(id);
    await stopFor(id, 9 * MINUTE);
    expect(await t.stored(id)).toBe(v1);
    await sb.advance(2 * MINUTE);

    expect([await t.stored(id), await t.status(id), await t.state(id)]).toEqual([v2, 'in-sync', 'stopped']);
    expect((await t.approval(approval)).stores).toEqual({ waiting: 0, written: 1, dropped: 0 });
  });

  it('writes at once to an instance that has long been stopped, and only once if the answer is lost', async () => {
    const { id, v2 } = await t.outdated();
    await stopFor(id, 11 * MINUTE);
    sb.faults.add(by('ModifyInstanceAttribute'), 'lose-response');
    const approval = await t.approve(id, 'store');
    await t.finish(approval);
    expect(await t.stored(id)).toBe(v2);
    await sb.advance(MINUTE);
    expect([writes(id), (await t.approval(approval)).stores.written]).toEqual([1, 1]);
  });

  it('never overwrites what Terraform wrote while we were deciding', async () => {
    const { id } = await t.outdated();
    const approval = await t.approve(id, 'store');
    await t.finish(approval);
    const claim = {
      ...by('TransactWriteItems'),
      when: (call: { params: object }) => /wroteAt/.test(JSON.stringify(call.params)),
    };
    const race = sb.faults.add(claim, { after: () => sb.ec2.modify(id, script('terraform')) }, { times: 1 });
    await stopFor(id, 11 * MINUTE);

    expect([race.hits, writes(id), await t.stored(id)]).toEqual([1, 0, script('terraform')]);
    expect((await t.approval(approval)).remarks[0]?.why).toContain('Someone else wrote');
  });

  it('is withdrawn by a cancellation, a newer version or its own expiry', async () => {
    const [cancelled, superseded, expired] = [await t.outdated(), await t.outdated(), await t.outdated()];
    const first = await t.approve(cancelled.id, 'store');
    const second = await t.approve([superseded.id, expired.id], 'store');
    await t.finish(second);
    await sb.cli(['cancel', first]);
    await t.publish(superseded.name, script('v3'));
    await sb.ec2.stop([cancelled.id, superseded.id]);
    await sb.advance(25 * HOUR);
    await stopFor(expired.id, 11 * MINUTE);

    expect([cancelled, superseded, expired].map(({ id }) => writes(id))).toEqual([0, 0, 0]);
    expect((await t.approval(second)).stores).toEqual({ waiting: 0, written: 0, dropped: 2 });
  });
});

describe('restart', () => {
  it('stops, writes, starts and runs, and raises no alert of its own', async () => {
    const { id, v2 } = await t.outdated({ allow: 'restart' });
    await sb.advance(MINUTE);
    await t.finish(await t.approve(id, 'restart'));
    await sb.advance(20 * MINUTE);
    await sb.sweep();

    expect([await t.stored(id), await t.state(id), t.runs(id)]).toEqual([v2, 'running', 1]);
    const alerts = sb.slack
      .posts()
      .map(textOf)
      .filter((text) => text.includes(id));
    expect([await t.status(id), writes(id)]).toEqual(['in-sync', 1]);
    expect(alerts).toEqual([expect.stringContaining('Resolved')]);
  });

  it('restores an edited instance without running what has already run', async () => {
    const { id, name, v1 } = await t.outdated({ allow: 'restart' });
    await t.publish(name, v1);
    await sb.ec2.edit(id, script('by-hand'));
    await sb.settle();
    expect(await t.status(id)).toBe('modified');
    await t.finish(await t.approve(id, 'restart'));
    expect([await t.stored(id), t.runs(id), await t.status(id)]).toEqual([v1, 0, 'in-sync']);
  });

  it('says what a stop destroys, and leaves out what cannot be stopped', async () => {
    const kinds = [
      { publicIp: true, attributes: { InstanceType: 'm5d.large' as const } },
      { attributes: { DisableApiStop: true } },
      { attributes: { RootDeviceType: 'instance-store' as const } },
      { attributes: { InstanceLifecycle: 'spot' as const } },
      { attributes: { Operator: { Managed: true } } },
    ];
    const ids = [];
    for (const kind of kinds) ids.push((await t.outdated({ allow: 'restart', ...kind })).id);
    const plan = (await sb.cli(['approve', ...ids, '--remedy', 'restart', '--dry-run', '--json'])).json();

    expect(plan.instances).toMatchObject([{ instanceId: ids[0] }]);
    expect(plan.warnings.join()).toMatch(/instance store volumes is erased.*public IPv4/);
    const reasons = ids
      .slice(1)
      .map((id) => plan.skipped.find((each: { instanceId: string }) => each.instanceId === id).why);
    expect(reasons.join('\n')).toMatch(/stop protection.*\n.*root volume.*\n.*Spot.*\n.*(operates|manages)/);
  });

  it('writes nothing, and starts the instance, when a newer version comes during the stop', async () => {
    const { id, name } = await t.outdated({ allow: 'restart' });
    sb.faults.add(by('StopInstances'), { after: () => sb.publish(name, script('v3')) }, { times: 1 });
    const { state } = await t.finish(await t.approve(id, 'restart'));
    expect([state, await t.state(id), writes(id), t.runs(id)]).toEqual(['superseded', 'running', 0, 0]);
  });

  it('does not stop the instance when a newer version comes while the stop is held up', async () => {
    const { id, name } = await t.outdated({ allow: 'restart' });
    const outage = sb.faults.add(by('StopInstances'), 'crash-before');
    const approval = await t.approve(id, 'restart');
    await sb.advance(2000);
    await sb.publish(name, script('v3'));
    outage.remove();
    const { state } = await t.finish(approval);
    const stops = t.calls('StopInstances', id).filter(({ status }) => status === 200);
    expect([outage.hits > 0, state, stops]).toEqual([true, 'superseded', []]);
  });

  it('stops nothing that IAM would not let it start again', async () => {
    const { id } = await t.outdated({ allow: 'restart' });
    sb.faults.add(by('StartInstances'), 'deny');
    const { remarks } = await t.finish(await t.approve(id, 'restart'));
    expect([t.calls('StopInstances', id), remarks[0]?.why]).toEqual([[], expect.stringContaining('IAM')]);
  });

  it('starts an instance that has a license configuration', async () => {
    const LicenseConfigurationArn = `arn:aws:license-manager:${sb.region}:${ACCOUNT}:license-configuration:lic-1`;
    const { id, v2 } = await t.outdated({
      allow: 'restart',
      attributes: { Licenses: [{ LicenseConfigurationArn }] },
    });
    await t.finish(await t.approve(id, 'restart'));
    expect([await t.stored(id), await t.state(id)]).toEqual([v2, 'running']);
  });

  it('calls for help when capacity does not come, and starts the instance when it does', async () => {
    const { id } = await t.outdated({ allow: 'restart' });
    const shortage = sb.faults.add(by('StartInstances'), NO_CAPACITY);
    await t.finish(await t.approve(id, 'restart'), HOUR);
    await sb.sweep();
    await sb.advance(MINUTE);

    const told = sb.slack.messages.map(textOf).filter((text) => text.includes(`${id}: We stopped it`));
    expect(told).toContainEqual(expect.stringContaining('<@'));
    expect(JSON.stringify(sb.logs)).toMatch(/InstancesLeftStopped\\?":1/);
    expect((await sb.cli(['approvals', '--json'])).json().leftStopped).toMatchObject([{ instanceId: id }]);

    shortage.remove();
    await sb.sweep();
    await sb.advance(MINUTE);
    await sb.sweep();
    expect(await t.state(id)).toBe('running');
    expect((await sb.cli(['approvals', '--json'])).json().leftStopped).toEqual([]);
  });
});

describe('a crash', () => {
  const crash = crashTester(sb, t);

  it.each([
    ['run', 'crash-before', 'SendCommand', 'halted'],
    ['run', 'crash-after', 'SendCommand', 'done'],
    ['store', 'crash-after', 'ModifyInstanceAttribute', 'done'],
    ['restart', 'crash-after', 'StopInstances', 'done'],
    ['refresh', 'crash-after', 'StartInstanceRefresh', 'done'],
  ] as const)('in %s (%s %s) repeats nothing, and ends %s', async (remedy, how, action, state) => {
    expect(await crash(remedy, how, action)).toEqual({ crashed: true, state });
  });
});

describe('refresh', () => {
  async function groupSetting(name: string) {
    const request = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name] });
    const [group] = (await sb.client(AutoScalingClient).send(request)).AutoScalingGroups ?? [];
    return group && templateOf(group)?.Version;
  }

  it.each([false, true])(
    'goes to one numbered version, and leaves the group on $Latest (mixed: %s)',
    async (mixed) => {
      const { name, ids } = await t.outdatedGroup({ mixed, data: { InstanceType: 'm5.large' } });
      const { warnings, approval } = (
        await sb.cli(['approve', '--group', name, '--remedy', 'refresh', '--json'])
      ).json();
      await t.until(async () => /50% replaced/.test((await t.approval(approval.id)).detail ?? ''));

      expect((await t.finish(approval.id)).state).toBe('done');
      expect(warnings.join()).toMatch(
        /instance type \(t3.micro to m5.large\).*cannot roll this refresh back/,
      );
      const [{ params } = expect.unreachable()] = t.calls('StartInstanceRefresh', name);
      expect(params).toMatchObject({
        'Preferences.InstanceWarmup': '300',
        'Preferences.SkipMatching': 'false',
        'Preferences.MinHealthyPercentage': '100',
      });
      expect(JSON.stringify(params)).toContain('.Version":"2"');
      const members = await sb.groups.members(name);
      expect(members.filter((id) => ids.includes(id))).toEqual([]);
      expect([await t.status(String(members[0])), await groupSetting(name)]).toEqual(['in-sync', '$Latest']);
    },
  );

  it('has AWS roll back a refresh that fails', async () => {
    const { name, ids } = await t.outdatedGroup({ follows: false });
    sb.groups.failingRefreshes.add(name);
    const { state, stop } = await t.finish(await t.approve(ids, 'refresh'));
    expect([state, stop?.why]).toEqual(['halted', expect.stringContaining('AWS rolled it back')]);
  });

  it('names a version whose template tags its instances', async () => {
    const TagSpecifications = [{ ResourceType: 'instance', Tags: [{ Key: 'app', Value: 'web' }] }];
    const { name, ids } = await t.outdatedGroup({
      size: 1,
      data: { TagSpecifications, IamInstanceProfile: { Name: 'web' } },
    });
    expect((await t.finish(await t.approve(ids, 'refresh'))).state).toBe('done');
    expect(t.calls('StartInstanceRefresh', name)).toHaveLength(1);
  });

  it("runs on the group's own setting, and promises no rollback, when the image is a parameter", async () => {
    await sb.sources.putParameter('/golden', 'ami-0aaaaaaaaaaaaaaa1');
    const { name, ids } = await t.outdatedGroup({
      size: 1,
      follows: false,
      data: { ImageId: 'resolve:ssm:/golden' },
    });
    const { warnings, approval } = (
      await sb.cli(['approve', ...ids, '--remedy', 'refresh', '--json'])
    ).json();
    expect([(await t.finish(approval.id)).state, warnings.join()]).toEqual([
      'done',
      expect.stringContaining('cannot roll'),
    ]);
    expect(JSON.stringify(t.calls('StartInstanceRefresh', name))).not.toContain('DesiredConfiguration');
  });

  it('is cancelled when the template gets a newer version', async () => {
    const { name, ids, templateId } = await t.outdatedGroup({ size: 3 });
    const approval = await t.approve(ids, 'refresh');
    await sb.settle();
    await sb.groups.addVersion(templateId, script('v3'));
    expect((await t.finish(approval)).state).toBe('superseded');
    expect((await sb.groups.members(name)).sort()).toEqual(ids.sort());
  });

  it("needs the group's own tag, and offers members no stop", async () => {
    const { ids } = await t.outdatedGroup({ allow: 'restart', size: 1 });
    const refresh = await sb.cli(['approve', ...ids, '--remedy', 'refresh']);
    const restart = await sb.cli(['approve', ...ids, '--remedy', 'restart']);
    expect(refresh.stderr).toContain('group needs the tag userdata-drift:allow=replace');
    expect(restart.stderr).toContain('Auto Scaling may terminate');
  });
});
