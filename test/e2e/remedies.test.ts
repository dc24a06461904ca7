import { ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { delay } from 'es-toolkit';
import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { configSchema } from '../../core/model/config.ts';
import { parkStore } from '../../core/rollout/pending-stores/records.ts';
import { readPendingStore } from '../../core/store/pending-stores.ts';
import { transact } from '../../core/store/table.ts';
import { HOUR, MINUTE } from '../../sandbox/index.ts';
import { remedyHelpers, script } from '../support/remedies.ts';
import { useSandbox } from '../support/sandbox.ts';

const sb = useSandbox({
  config: {
    mode: 'remediate',
    regions: ['eu-north-1'],
    grace: { instanceMinutes: 0 },
    rollout: { waveSize: 2, bakeMinutes: 1, betweenWavesMinutes: 0.5, alarms: ['health'] },
  },
});
const t = remedyHelpers(sb);
const SEND = { caller: 'remediate', action: 'SendCommand' };

beforeAll(() => sb.setAlarm('health', 'OK'));
afterEach(() => expect(sb.denials).toEqual([]));

/** For a command that waits in real time. */
async function whileTimePasses<Result>(command: Promise<Result>) {
  let hasEnded = false;
  const ending = command.finally(() => {
    hasEnded = true;
  });
  while (!hasEnded) await Promise.all([sb.advance(1000), delay(100)]);
  return ending;
}

describe('run', () => {
  it('executes the desired version once, keeps a receipt and leaves nothing behind', async () => {
    const { id, name, v1 } = await t.outdated();
    await t.publish(name, script('v3').replace('exit', 'DB_PASSWORD=hunter2hunter2\nexit'));

    const approval = await t.finish(await t.approve(id, 'run'));

    expect(approval).toMatchObject({ state: 'done', counts: { done: 1 } });
    expect(sb.guests.read(id, 'runs')).toBe('v3\n');
    const row = await t.row(id);
    expect(row.assessment.status).toBe('patched');
    expect(row.knowledge.userData.ran).toMatchObject({ evidence: 'receipt', exitCode: 0 });
    expect([row.lease, row.findings.drift]).toEqual([undefined, undefined]);
    expect(await t.stored(id)).toBe(v1);
    expect(await t.history(id)).toContainEqual(
      expect.objectContaining({ type: 'remedy', approvalId: approval.id, actor: approval.approvers[0]?.id }),
    );
    const copies = new ListObjectsV2Command({ Bucket: sb.deployment.bucket, Prefix: 'runs/' });
    expect((await sb.client(S3Client).send(copies)).KeyCount).toBe(0);
    expect(await sb.traces()).not.toContain('hunter2');
  });

  it('reaches an instance in another watched Region', async () => {
    const { id } = await t.outdated({ region: 'eu-north-1' });
    await t.finish(await t.approve(id, 'run'));
    expect(t.runs(id)).toBe(1);
  });

  it("runs a thin bootstrap's script, and offers nothing that needs a stop", async () => {
    await t.publish('thin', script('first'));
    await sb.advance(MINUTE);
    const tags = { 'userdata-drift:script': 'thin', 'userdata-drift:allow': 'restart' };
    const id = await sb.ec2.launch({ userData: script('loader'), tags });
    await sb.advance(MINUTE);
    await t.publish('thin', script('second'));

    const { remedy, approval } = (await sb.cli(['approve', id, '--json'])).json();
    await t.finish(approval.id);

    expect([remedy, sb.guests.read(id, 'runs'), await t.status(id)]).toEqual(['run', 'second\n', 'in-sync']);

    // The shell would run it as far as the mistake.
    await t.publish('thin', '#!/bin/sh\necho third\nif true; then\n');
    expect(await sb.cli(['approve', id])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('syntax error'),
    });
  });

  it('finds a command whose response was lost, and does not send it again', async () => {
    const { id } = await t.outdated();
    sb.faults.add(SEND, 'lose-response');
    expect((await t.finish(await t.approve(id, 'run'))).state).toBe('done');
    expect([t.calls('SendCommand', id).length, t.runs(id)]).toEqual([1, 1]);
  });

  it('tells a guest that cannot reach S3 from a script that failed', async () => {
    const { id } = await t.outdated();
    sb.guests.set(id, { reachesS3: false });
    const { stop } = await t.finish(await t.approve(id, 'run'));
    expect(stop?.why).toMatch(/Nothing ran.*cannot reach S3/);
    const { attempt, ran } = (await t.row(id)).knowledge.userData;
    expect(attempt?.outcome).toBe('not-started');
    expect(ran?.evidence).not.toBe('receipt');
  });

  it('lets only one of two overlapping approvals run a script, even when it fails', async () => {
    const { id } = await t.outdated({ exitCode: 3 });
    const both = [await t.approve(id, 'run'), await t.approve(id, 'run-and-store')];
    const states = [];
    for (const approval of both) states.push((await t.finish(approval)).state);
    expect([states.sort(), t.runs(id)]).toEqual([['cancelled', 'halted'], 1]);

    expect((await sb.cli(['approve', id])).stderr).toContain('no remedy is recommended');
    const fresh = (await sb.cli(['approve', id, '--remedy', 'run', '--json'])).json();
    await t.finish(fresh.approval.id);
    expect(fresh.warnings[0]).toContain('did not succeed');
    expect(t.runs(id)).toBe(2);
  });

  it('cannot be approved again while its script is running', async () => {
    const { id } = await t.outdated();
    const first = await t.approve(id, 'run');
    await sb.settle();
    expect((await sb.cli(['approve', id, '--remedy', 'run-and-store'])).stderr).toContain(
      'running on it now',
    );
    await t.finish(first);
  });

  it("reads a Windows guest's report from the document's Windows step", async () => {
    const { id, name } = await t.outdated({ platform: 'windows' });
    await t.publish(name, '<powershell>\nexit 5\n</powershell>');
    const StandardOutputContent = 'userdata-drift: failed exit=5 step=1\r\n';
    sb.guests.set(id, { result: { Status: 'Failed', StandardOutputContent } });
    expect((await t.finish(await t.approve(id, 'run'))).stop?.why).toMatch(/exit code 5.*Program Files/);
  });

  it('checks each instance again before touching it, and skips rather than fails', async () => {
    const { ids } = await t.outdated({ size: 5 });
    const [stopped = '', offline = '', untagged = '', edited = '', fine = ''] = ids;
    const id = await t.approve(ids, 'run');
    sb.events.setFate('drop');
    await sb.ec2.stop(stopped);
    sb.guests.set(offline, { agent: 'offline' });
    await sb.ec2.tag(untagged, { 'userdata-drift:allow': null });
    await sb.ec2.edit(edited, script('by-hand'));

    const { state, counts, remarks } = await t.finish(id);

    expect([state, counts]).toEqual(['done', { done: 1, skipped: 4, failed: 0 }]);
    expect(remarks.map(({ why }) => why).join('\n')).toMatch(/stopped.*\n.*agent.*\n.*tag.*\n.*changed/);
    expect(ids.filter(t.runs)).toEqual([fine]);
  });
});

describe('a rollout', () => {
  it('goes from one canary through waves, and never grows past its manifest', async () => {
    const { ids, name, v1 } = await t.outdated({ size: 4 });
    const id = await t.approve([], 'run', '--source', name);
    const latecomer = await sb.ec2.launch({
      userData: v1,
      tags: { 'userdata-drift:desired': name, 'userdata-drift:allow': 'run' },
    });

    await t.reach(id, 'baking');
    expect(ids.map(t.runs)).toEqual([1, 0, 0, 0]);
    await t.until(async () => (await t.approval(id)).counts.done === 3);
    expect(ids.map(t.runs)).toEqual([1, 1, 1, 0]);
    await t.finish(id);
    expect([...ids, latecomer].map(t.runs)).toEqual([1, 1, 1, 1, 0]);
    expect((await sb.cli(['approve', id, '--continue', '--wait'])).code).toBe(0);
  });

  it('halts at a canary that fails', async () => {
    const { ids, id } = await t.outdated({ size: 3, exitCode: 7 });
    const { state, stop } = await t.finish(await t.approve(ids, 'run-and-store'));
    expect([state, ids.map(t.runs), await t.status(id)]).toEqual(['halted', [1, 0, 0], 'failed']);
    expect(stop?.why).toContain('exit code 7');
  });

  it('starts no further wave after a failure in one', async () => {
    const { ids } = await t.outdated({ size: 4 });
    sb.guests.set(String(ids[1]), { result: { Status: 'TimedOut', StatusDetails: 'ExecutionTimedOut' } });
    const { state, counts } = await t.finish(await t.approve(ids, 'run'));
    expect([state, counts, t.runs(String(ids[3]))]).toEqual([
      'halted',
      { done: 2, skipped: 0, failed: 1 },
      0,
    ]);
  });

  it.each([
    ['ALARM', 'is firing'],
    ['INSUFFICIENT_DATA', 'has no data'],
  ])('halts when an alarm goes to %s while the canary bakes', async (state, why) => {
    const { ids } = await t.outdated({ size: 2 });
    const id = await t.approve(ids, 'run');
    await t.reach(id, 'baking');
    await sb.setAlarm('health', state);
    const { stop } = await t.finish(id);
    await sb.setAlarm('health', 'OK');
    expect([stop, ids.map(t.runs)]).toMatchObject([
      { as: 'halted', why: expect.stringContaining(`The alarm health ${why}`) },
      [1, 0],
    ]);
  });

  it('is superseded by a version published on the way, even if its event is lost', async () => {
    const { ids, name } = await t.outdated({ size: 3 });
    const id = await t.approve(ids, 'run');
    await t.reach(id, 'baking');
    sb.events.setFate('drop');
    await t.publish(name, script('v3'));
    expect([(await t.finish(id)).state, ids.map(t.runs)]).toEqual(['superseded', [1, 0, 0]]);
  });

  it('finishes the instance under way when cancelled, and starts on no other', async () => {
    const { ids, id: canary } = await t.outdated({ size: 2 });
    const id = await t.approve(ids, 'run');
    await sb.settle();
    expect((await sb.cli(['cancel', canary])).code).toBe(0);
    expect([(await t.finish(id)).state, ids.map(t.runs)]).toEqual(['cancelled', [1, 0]]);
    expect(await t.status(canary)).toBe('patched');
  });

  it('holds while remedies are paused, and goes on from there', async () => {
    const { ids } = await t.outdated({ size: 2 });
    const id = await t.approve(ids, 'run');
    await sb.settle();
    await sb.cli(['pause', '--reason', 'freeze']);
    await t.reach(id, 'paused');
    await sb.advance(HOUR);
    expect(ids.map(t.runs)).toEqual([1, 0]);
    const refused = await sb.cli(['approve', ...ids, '--remedy', 'store']);
    expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('(freeze)')]);

    await sb.cli(['resume']);
    expect([(await t.finish(id)).state, ids.map(t.runs)]).toEqual(['done', [1, 1]]);
  });
});

describe('store', () => {
  it('goes on waiting when an execution that was overtaken tries to park it again', async () => {
    const { id } = await t.outdated();
    const approvalId = await t.approve(id, 'store');
    await t.finish(approvalId);
    const table = t.table();
    const pending = await readPendingStore(table, { region: sb.region, instanceId: id });

    const service = { table, config: configSchema.parse({ mode: 'remediate' }) };
    const write = await parkStore(service, approvalId, pending.target);

    expect(await transact(table, [write])).toBe(false);
    expect((await t.approval(approvalId)).stores).toEqual({ waiting: 1, written: 0, dropped: 0 });
    await sb.cli(['cancel', approvalId]);
  });
});

describe('approve', () => {
  it('offers the rollback of a cloud-config that failed', async () => {
    const config = (command: string) => `#cloud-config\nusers: [default]\nruncmd: ["${command}"]\n`;
    await sb.publish('config', config('false'));
    const tags = { 'userdata-drift:desired': 'config', 'userdata-drift:allow': 'run' };
    const id = await sb.ec2.launch({ userData: config('true'), tags });
    sb.guests.set(id, {
      result: { Status: 'Failed', StandardOutputContent: 'userdata-drift: failed exit=1 step=1' },
    });
    await sb.settle();
    await t.finish(await t.approve(id, 'run'));
    await t.publish('config', config('true'));
    expect((await sb.cli(['approve', id, '--dry-run', '--json'])).json().remedy).toBe('run');
  });

  it('prints the exact steps in a dry run, and approves nothing', async () => {
    const { ids, name } = await t.outdated({ size: 2 });
    await t.publish(name, '#!/bin/sh\nmkfs.ext4 /dev/xvdb\n');
    const { code, stdout } = await sb.cli(['approve', '--source', name, '--dry-run']);
    expect(code).toBe(0);
    for (const text of [ids.join(', '), 'Write user data', 'one canary', 'Line 2', 'ignore_changes']) {
      expect(stdout).toContain(text);
    }
    expect((await sb.cli(['approvals', '--json'])).json().approvals).toEqual([]);
  });

  it.each([
    ['empty', ''],
    ['invalid', '#cloud-config\nruncmd: [unclosed\n'],
  ])('refuses every remedy for a desired version that is %s', async (_, content) => {
    const { id, name } = await t.outdated({ allow: 'restart' });
    await t.publish(name, content);
    const { code, stderr } = await sb.cli(['approve', id]);
    expect([code, stderr]).toEqual([2, expect.stringContaining('No remedy can be applied')]);
  });

  it('leaves a write that waits for a stop in sight of show', async () => {
    const { id } = await t.outdated();
    const approvalId = await t.approve(id, 'store');
    await t.finish(approvalId);
    expect((await sb.cli(['show', id])).stdout).toMatch(new RegExp(`Waiting .* next stop .*${approvalId}`));
    await sb.cli(['cancel', approvalId]);
  });

  it('lists the instances that need another remedy as left out', async () => {
    const { ids, name, v2 } = await t.outdated({ size: 2 });
    await sb.ec2.edit(String(ids[1]), v2);
    await sb.settle();
    const plan = (await sb.cli(['approve', '--source', name, '--dry-run', '--json'])).json();
    expect(plan.instances).toMatchObject([{ instanceId: ids[0] }]);
    expect(plan.skipped).toEqual([{ instanceId: ids[1], why: expect.stringContaining('not-run') }]);
  });

  it('waits for a version that has only just been published to be checked', async () => {
    const { id, name, v1, v2 } = await t.outdated();
    await t.publish(name, v1);
    await sb.publish(name, v2);
    sb.faults.add({ caller: 'cli', action: 'ListObjectVersions' }, { after: () => listed() }, { times: 1 });
    const { promise: hasListed, resolve: listed } = Promise.withResolvers<void>();
    const approving = sb.cli(['approve', '--source', name, '--dry-run', '--json']);
    await hasListed;
    await sb.settle();
    expect((await approving).json().instances).toMatchObject([{ instanceId: id }]);
  });

  it('approves nothing unasked for a person who pipes its output', async () => {
    const { id } = await t.outdated();
    const env = { NODE_OPTIONS: '--import=data:text/javascript,process.stdin.isTTY=true' };
    const { code, stderr } = await sb.cli(['approve', id], { env });
    expect([code, stderr]).toEqual([2, expect.stringContaining('--yes')]);
  });

  it('warns in a dry run that remedies are paused', async () => {
    const { id } = await t.outdated();
    await sb.cli(['pause', '--reason', 'freeze']);
    const { stdout } = await sb.cli(['approve', id, '--dry-run']);
    await sb.cli(['resume']);
    expect(stdout).toMatch(/Warnings\n.* paused all remedies .*freeze/);
  });

  it('refuses to refresh a group for members that follow different template versions', async () => {
    const { name, ids, templateId } = await t.outdatedGroup();
    await sb.groups.addVersion(templateId, script('v3'));
    await sb.ec2.tag(String(ids[0]), { 'userdata-drift:desired': `launch-template:${templateId}:2` });
    await sb.settle();
    const dryRun = (...selection: string[]) =>
      sb.cli(['approve', ...selection, '--remedy', 'refresh', '--dry-run']);
    expect((await dryRun('--group', name)).stderr).toContain('different template versions');
    expect((await dryRun(String(ids[1]))).stdout).toContain('with template version 3');
  });

  it('names the tag that an instance lacks', async () => {
    const { id } = await t.outdated();
    const { code, stderr } = await sb.cli(['approve', id, '--remedy', 'restart']);
    expect([code, stderr]).toEqual([2, expect.stringContaining('userdata-drift:allow=restart')]);
  });

  it('shows progress with --wait, and exits 1 when the remedy fails', async () => {
    const { id } = await t.outdated({ exitCode: 1 });
    const { code, stdout, stderr } = await whileTimePasses(
      sb.cli(['approve', id, '--remedy', 'run', '--wait']),
    );
    expect([code, stderr]).toEqual([1, expect.stringContaining('Starting.')]);
    expect(stdout).toContain('exit code 1');
  });

  it('follows an approval that is under way with --wait, and decides nothing', async () => {
    const { id } = await t.outdated();
    const approvalId = await t.approve(id, 'run');
    const again = await sb.cli(['approve', approvalId]);
    expect([again.code, again.stderr]).toEqual([2, expect.stringContaining(`approve ${approvalId} --wait`)]);

    const { promise: hasRead, resolve: read } = Promise.withResolvers<void>();
    sb.faults.add({ caller: 'cli', action: 'GetItem' }, { after: () => read() }, { times: 1 });
    const following = sb.cli(['approve', approvalId, '--wait', '--json'], { as: { user: 'bob' } });
    await hasRead;
    const result = await whileTimePasses(following);

    expect([result.code, result.stderr]).toEqual([0, expect.stringContaining('Starting.')]);
    expect(result.json().approval).toMatchObject({
      state: 'done',
      approvers: [expect.not.stringContaining('bob')],
    });
    expect(t.runs(id)).toBe(1);
  });
});
