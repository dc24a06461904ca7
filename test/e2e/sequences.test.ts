import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { MINUTE, USER_AGENTS } from '../../sandbox/index.ts';
import { useSandbox } from '../support/sandbox.ts';
import { boothook, rowOf, script, standing, tagged } from './rows.ts';

const [A, B, C] = ['a', 'b', 'c'].map(script);
const mallory = { as: { user: 'mallory', userAgent: USER_AGENTS.console } };
const terraform = { as: { user: 'ci', role: 'Deploy', userAgent: USER_AGENTS.terraform } };

const sandbox = useSandbox();
let count = 0;
const launched = [];

beforeAll(async () => {
  sandbox.paused.add('dispatch');
  await sandbox.sweep();
});
afterEach(async () => {
  sandbox.faults.clear();
  sandbox.cloudTrail.lagMs = 0;
  sandbox.events.setFate('deliver');
  await sandbox.ec2.terminate(launched.splice(0));
  await sandbox.settle();
  expect(sandbox.denials).toEqual([]);
});

/** One instance that booted with A, which is desired, and the things that can happen to it. */
async function begin(fate, { tags = true } = {}) {
  sandbox.events.setFate(fate);
  const name = `source-${++count}`;
  await sandbox.publish(name, A);
  const id = await sandbox.ec2.launch({ userData: A, tags: tags ? tagged(name) : undefined });
  launched.push(id);
  const look = () => (fate === 'drop' ? sandbox.sweep() : sandbox.settle());
  await look();
  await sandbox.advance(2 * MINUTE);
  return {
    id,
    name,
    look,
    is: () => standing(sandbox, id),
    async publish(content) {
      await sandbox.advance(2000);
      await sandbox.publish(name, content);
    },
    edit: (content, who = mallory) => sandbox.ec2.edit(id, content, who),
    accept: () => sandbox.cli(['accept', id]),
  };
}

const SEQUENCES = [
  {
    story: 'a new version is published',
    steps: [['publish', B]],
    ends: { status: 'outdated', evidence: 'first-boot', quiet: 'grace' },
  },
  {
    story: 'the same script is published with CRLF line endings',
    steps: [['publish', A.replaceAll('\n', '\r\n')]],
    ends: { status: 'in-sync' },
  },
  {
    story: 'Terraform stores the new version in place',
    steps: [
      ['publish', B],
      ['edit', B, terraform],
    ],
    ends: { status: 'not-run', actor: { name: 'ci (role Deploy)', tool: 'Terraform' } },
  },
  {
    story: 'an instance is updated, and the version is only then published',
    steps: [['edit', boothook('b'), terraform], 'look', ['publish', boothook('b')]],
    ends: { status: 'in-sync', evidence: 'every-boot' },
  },
  {
    story: 'a version comes, is stored and goes between two looks',
    steps: [
      ['publish', B],
      ['edit', B, terraform],
      ['publish', C],
    ],
    ends: { status: 'outdated' },
  },
  {
    story: 'someone edits it',
    steps: [['edit', C]],
    ends: {
      status: 'modified',
      critical: false,
      alerting: true,
      actor: { name: 'mallory (IAM user)', tool: 'the console' },
    },
  },
  {
    story: 'someone stores a version that was desired only long ago',
    steps: [['publish', B], ['publish', C], 'look', ['edit', B]],
    ends: { status: 'modified' },
  },
  {
    story: 'it is edited, then restored',
    steps: [['edit', C], 'look', ['edit', A]],
    ends: { status: 'in-sync', alerting: false, evidence: 'first-boot' },
  },
  {
    story: 'a boothook is booted, then reverted',
    steps: [['edit', boothook('evil')], 'look', ['edit', A]],
    ends: { status: 'modified', critical: true, alerting: true, evidence: 'every-boot' },
  },
  {
    story: 'a write is reverted before we look',
    steps: [
      ['edit', boothook('evil')],
      ['edit', A, terraform],
    ],
    ends: { status: 'modified', critical: true, alerting: true, actor: { name: 'mallory (IAM user)' } },
  },
  {
    story: 'the same content is written again',
    steps: [['edit', A]],
    ends: { status: 'in-sync', alerting: false },
  },
];

describe.each(['deliver', 'drop'])('when events are set to %s', (fate) => {
  it.each(SEQUENCES)('$story', async ({ steps, ends }) => {
    const instance = await begin(fate);
    for (const step of [...steps, 'look']) {
      const [verb, ...args] = [step].flat();
      await instance[verb](...args);
    }
    expect(await instance.is()).toMatchObject(ends);
  });

  it('says that the script has not run when Terraform updates an untagged instance', async () => {
    const instance = await begin(fate, { tags: false });
    await instance.edit(B, terraform);
    await instance.look();
    expect(await instance.is()).toMatchObject({
      status: 'modified',
      reason: expect.stringContaining('has not run'),
    });
  });

  it('keeps an edit open when the source tag is removed, and when that loss is accepted', async () => {
    const instance = await begin(fate);
    await instance.edit(C);
    await instance.look();
    await sandbox.ec2.tag(instance.id, { 'userdata-drift:desired': null }, mallory);
    await instance.look();
    expect(await instance.is()).toMatchObject({ status: 'unknown', alerting: true });

    await instance.accept();
    await sandbox.sweep();
    const { knowledge } = await rowOf(sandbox, instance.id);
    expect(knowledge.userData.desired).toMatchObject({ kind: 'baseline', hash: knowledge.changes[0].from });
    expect(await instance.is()).toMatchObject({ status: 'modified', alerting: true });
  });
});

it('reports an edit that was made without a source, once the loss of the source is accepted', async () => {
  const instance = await begin('deliver');
  await sandbox.ec2.tag(instance.id, { 'userdata-drift:desired': null }, mallory);
  await instance.edit(boothook('hidden'));
  await instance.look();
  expect(await instance.is()).toMatchObject({ status: 'unknown' });

  await instance.accept();
  await sandbox.settle();
  expect(await instance.is()).toMatchObject({ status: 'modified', critical: true, alerting: true });
});

it('alerts on outdated only after the grace period', async () => {
  const instance = await begin('deliver');
  await instance.publish(B);
  await sandbox.advance(MINUTE);
  expect(await instance.is()).toMatchObject({ status: 'outdated', alerting: false });
  await sandbox.advance(MINUTE + 5000);
  expect(await instance.is()).toMatchObject({ status: 'outdated', alerting: true });
});

it('is quiet once accepted, until either side changes', async () => {
  const instance = await begin('deliver');
  await instance.edit(boothook('evil'));
  await instance.look();
  await instance.accept();
  await sandbox.sweep();
  expect(await instance.is()).toMatchObject({ status: 'modified', quiet: 'accepted', alerting: false });
  await instance.edit(C);
  await instance.look();
  expect(await instance.is()).toMatchObject({ status: 'modified', alerting: true });
});

it('does not let a snooze hide a new edit', async () => {
  const instance = await begin('deliver');
  await instance.publish(B);
  await sandbox.advance(3 * MINUTE);
  await sandbox.cli(['snooze', instance.id, '--for', '2h']);
  expect(await instance.is()).toMatchObject({ quiet: 'snoozed' });
  await instance.edit(C);
  await instance.look();
  expect(await instance.is()).toMatchObject({ status: 'modified', alerting: true });
});

it('finds an edit that a stale read hid just after the start', async () => {
  const instance = await begin('deliver');
  await instance.edit(C);
  const stale = sandbox.faults.add({ action: 'DescribeInstanceAttribute' }, 'stale');
  await instance.look();
  expect(await instance.is()).toMatchObject({ status: 'in-sync' });
  stale.remove();
  await sandbox.advance(MINUTE + 5000);
  expect(await instance.is()).toMatchObject({ status: 'modified', critical: false });
});

it('does not take a stale read for a revert', async () => {
  const instance = await begin('deliver');
  await sandbox.ec2.stop(instance.id);
  await sandbox.ec2.modify(instance.id, C);
  await instance.look();
  const stale = sandbox.faults.add({ action: 'DescribeInstanceAttribute' }, 'stale');
  await sandbox.ec2.start(instance.id);
  await instance.look();
  expect(stale.hits).toBeGreaterThan(0);
  expect(await instance.is()).toMatchObject({ status: 'modified', alerting: true });
});

it('names the actor late when CloudTrail is late', async () => {
  const instance = await begin('drop');
  sandbox.cloudTrail.lagMs = 10 * MINUTE;
  await instance.edit(C);
  await instance.look();
  expect(await instance.is()).toMatchObject({ status: 'modified', actor: undefined });
  await sandbox.advance(15 * MINUTE);
  await instance.look();
  expect(await instance.is()).toMatchObject({ status: 'modified', actor: { name: 'mallory (IAM user)' } });
});

it('gives the status, and warns once, when CloudTrail is denied', async () => {
  const instance = await begin('drop');
  sandbox.faults.add({ action: 'LookupEvents' }, 'deny');
  await instance.edit(C);
  await sandbox.sweep();
  await sandbox.sweep();
  expect(await instance.is()).toMatchObject({ status: 'modified', alerting: true });
  expect(JSON.stringify(sandbox.logs).match(/may go unattributed/g)).toHaveLength(1);
});

it('makes one finding and one history entry when two checks race', async () => {
  const instance = await begin('drop');
  await instance.edit(C);
  const body = JSON.stringify({ kind: 'instances', region: sandbox.region, instanceIds: [instance.id] });
  const check = () => sandbox.lambda('check').invoke({ Records: [{ messageId: 'hint', body }] });
  const from = sandbox.calls.length;
  // A second check runs from start to end just as the first is about to commit.
  sandbox.faults.add({ action: 'TransactWriteItems' }, { before: check }, { times: 1 });
  await check();

  const commits = sandbox.calls.slice(from).filter(({ action }) => action === 'TransactWriteItems');
  expect(commits.map(({ error }) => error).sort()).toEqual(['TransactionCanceledException', undefined]);
  const { entries } = (await sandbox.cli(['history', instance.id, '--json'])).json();
  expect(entries.filter(({ status }) => status === 'modified')).toHaveLength(1);
});

it('keeps a finding open through failed reads, and alerts on those after two sweeps', async () => {
  const instance = await begin('deliver');
  await instance.edit(C);
  await instance.look();
  await sandbox.ec2.edit(instance.id, A);
  sandbox.faults.add({ action: 'DescribeInstanceAttribute' }, 'deny');
  await sandbox.sweep();
  expect(await instance.is()).toMatchObject({ status: 'unknown', alerting: true, unknownAlerting: false });
  await sandbox.sweep();
  expect(await instance.is()).toMatchObject({ status: 'unknown', alerting: true, unknownAlerting: true });
  sandbox.faults.clear();
  await sandbox.advance(2 * MINUTE);
  await sandbox.sweep();
  expect(await instance.is()).toMatchObject({ status: 'in-sync', alerting: false, unknownAlerting: false });
});

it('closes the finding of a terminated instance, and lets its row expire', async () => {
  const instance = await begin('drop');
  await instance.edit(C);
  await instance.look();
  await sandbox.ec2.terminate(instance.id);
  await instance.look();
  const item = (await sandbox.items()).find(({ pk, sk }) => pk.startsWith('INSTANCES') && sk === instance.id);
  expect(item).toMatchObject({ ended: { as: 'terminated' }, expiresAt: expect.any(Number) });
  expect(item.findings).toEqual({});
});

it('does not let an accept cover a write that is only later shown to have been overwritten', async () => {
  const instance = await begin('deliver');
  await instance.edit(C);
  await sandbox.advance(2 * MINUTE);
  await sandbox.ec2.stop(instance.id);
  await sandbox.ec2.modify(instance.id, boothook('evil'));
  sandbox.events.setFate('hold');
  await sandbox.ec2.modify(instance.id, C);
  await instance.look();
  expect(await instance.is()).toMatchObject({ status: 'modified', critical: false });
  await instance.accept();
  sandbox.events.release();
  await instance.look();
  expect(await instance.is()).toMatchObject({ status: 'modified', critical: true, alerting: true });
});

it('says of content that it cannot read only that it may execute at boot', async () => {
  const instance = await begin('deliver');
  await instance.edit('#include\nhttps://example.com/more\n');
  await instance.look();
  expect(await instance.is()).toMatchObject({
    critical: true,
    reason: expect.stringContaining('may execute'),
  });
});
