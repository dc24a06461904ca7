// Items that a newer release wrote, or that are damaged, beside items that today's code understands.
import { GetCommand, PutCommand } from '@aws-sdk/lib-dynamodb';
import { beforeAll, expect, it } from 'vitest';
import { readApproval, readApprovals } from '../../core/store/approvals.ts';
import { UnreadableRecord } from '../../core/store/codec.ts';
import { listJobs } from '../../core/store/jobs.ts';
import { findUnreadable } from '../../core/store/unreadable.ts';
import { MINUTE, SLACK_CONFIG } from '../../sandbox/index.ts';
import { remedyHelpers, script } from '../support/remedies.ts';
import { useSandbox } from '../support/sandbox.ts';

const sb = useSandbox({ config: { mode: 'remediate', slack: SLACK_CONFIG } });
const t = remedyHelpers(sb);
beforeAll(() => sb.sweep());

const rowKey = (id: string) => ({ pk: `INSTANCES#${sb.region}`, sk: id });
const read = async (Key) =>
  (await t.table().client.send(new GetCommand({ TableName: sb.deployment.table, Key }))).Item;
const write = (Item) => t.table().client.send(new PutCommand({ TableName: sb.deployment.table, Item }));

async function tamper(key, edit) {
  const item = await read(key);
  edit(item);
  await write(item);
  return item;
}

it('carries unknown fields, nested ones too, through a rewrite', async () => {
  const { id, name } = await t.outdated();
  const before = await tamper(rowKey(id), (row) => {
    row.newer = { list: [1] };
    row.knowledge.userData.newer = 'kept';
  });
  await t.publish(name, script('v3'));
  const after = await read(rowKey(id));
  expect(after.version).toBeGreaterThan(before.version);
  expect(after).toMatchObject({ newer: { list: [1] }, knowledge: { userData: { newer: 'kept' } } });
});

it('sweeps past unreadable rows, leaves them as they are, and tells people', async () => {
  const { ids, name } = await t.outdated({ size: 4 });
  const [healthy, ...others] = ids;
  const damages = [
    (row) => Object.assign(row, { format: 2 }),
    (row) => Object.assign(row.assessment, { status: 'from-the-future' }),
    (row) => Object.assign(row, { knowledge: 'damaged' }),
  ];
  const tampered = await Promise.all(others.map((id, index) => tamper(rowKey(id), damages[index])));
  sb.events.setFate('drop');
  await t.publish(name, script('v3 past unreadable rows'));
  const [began, { version }] = [sb.now(), await read(rowKey(healthy))];
  await sb.sweep();

  expect((await read(rowKey(healthy))).version).toBeGreaterThan(version);
  expect(await Promise.all(others.map((id) => read(rowKey(id))))).toEqual(tampered);
  const found = await findUnreadable({ table: t.table(), scopes: [{ region: sb.region }] });
  expect(found.map(({ key }) => key.sk)).toEqual(others);
  const status = await sb.cli(['status', '--json']);
  for (const id of others) {
    expect(sb.logs.map(({ line }) => line).join()).toContain(`${id} cannot be read`);
    expect(status.stderr).toContain(`${id} cannot be read`);
    expect.soft(status.json().warnings.join()).toContain(id);
  }
  expect((await read({ pk: 'SWEEP', sk: 'STATE' })).lastCompletedAt).toBeGreaterThan(began);
});

it('runs nothing under an approval that it cannot read, and still lists the others', async () => {
  const { ids } = await t.outdated({ size: 2 });
  const [unreadable, readable] = [await t.approve(ids[0], 'run'), await t.approve(ids[1], 'run')];
  const key = { pk: 'APPROVALS', sk: unreadable };
  const tampered = await tamper(key, (approval) => Object.assign(approval, { state: 'from-the-future' }));
  await sb.advance(MINUTE);
  expect([t.runs(ids[0]), await read(key)]).toEqual([0, tampered]);
  await expect(readApproval(t.table(), unreadable)).rejects.toThrow(UnreadableRecord);
  expect((await readApprovals(t.table())).map(({ id }) => id)).toEqual([readable]);
  await tamper(key, (approval) => Object.assign(approval, { state: 'cancelled', endedAt: sb.now() }));
});

it('refuses a list that would mislead if it had a gap', async () => {
  await write({ pk: 'REMEDY#JOBS#gap', sk: '00000', format: 2 });
  await expect(listJobs(t.table(), 'gap', { from: 0, to: 1 })).rejects.toThrow(UnreadableRecord);
});

it('runs nothing while the pause cannot be read', async () => {
  const { id } = await t.outdated();
  await t.approve(id, 'run');
  await write({ pk: 'REMEDY#CONTROL', sk: 'PAUSE', format: 2 });
  await sb.advance(2 * MINUTE);
  expect(t.runs(id)).toBe(0);
});

it("refuses a newer deployment's config, and names the key", async () => {
  await sb.reconfigure((config) => Object.assign(config, { rollout: { newerLimit: 1 } }));
  expect(await sb.cli(['status'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('rollout.newerLimit'),
  });
});
