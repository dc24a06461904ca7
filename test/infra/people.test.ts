import { expect, it } from 'vitest';
import { SLACK_CONFIG } from '../../sandbox/index.ts';
import { useSandbox } from '../support/sandbox.ts';

const sb = useSandbox({ config: { mode: 'remediate', slack: SLACK_CONFIG } });

/** Runs the CLI as someone who has one of the stack's policies and nothing else. */
function as(name, command, input) {
  const [home] = sb.stacks;
  const { PolicyDocument } = home
    .all('IAM::ManagedPolicy')
    .find(({ Ref }) => Ref === home.outputs()[`${name}PolicyArn`]);
  return sb.cli(command.split(' '), { as: { user: name, policy: PolicyDocument.Statement }, input });
}

it("commits a row when IAM judges all of the transaction's keys together", async () => {
  const id = await sb.ec2.launch({ userData: '#!/bin/sh\necho one\n' });
  await sb.settle();
  expect(sb.denials).toEqual([]);
  expect(await sb.items()).toContainEqual(expect.objectContaining({ sk: id }));
});

it('retries a transaction, and a plain write, that collides with a transaction', async () => {
  const faults = ['TransactWriteItems', 'UpdateItem'].map((action) =>
    sb.faults.add({ action }, 'conflict', { times: 3 }),
  );
  const id = await sb.ec2.launch({ userData: '#!/bin/sh\necho one\n' });
  await sb.sweep();
  expect(faults.map(({ hits }) => hits)).toEqual([3, 3]);
  expect(sb.logs.filter(({ line }) => /Transaction(Conflict|Canceled)/.test(line))).toEqual([]);
  expect(await sb.items()).toContainEqual(expect.objectContaining({ sk: id }));
});

it('gives each policy its own commands, and no others', async () => {
  const script = (version) => `#!/bin/sh\necho ${version}\n`;
  expect((await as('Publisher', 'publish web -', script('new'))).code).toBe(0);
  const tags = { 'userdata-drift:desired': 'web', 'userdata-drift:allow': 'run' };
  const [first, second] = await sb.ec2.launchMany(2, { userData: script('old'), tags });
  await sb.sweep();

  for (const [name, command, code] of [
    ['Viewer', 'status', 1],
    ['Viewer', `show ${first}`, 1],
    ['Viewer', 'history', 0],
    ['Approver', `accept ${first}`, 0],
    ['Approver', `approve ${second} --remedy run --yes`, 0],
    ['Approver', 'pause', 0],
    ['Approver', 'resume', 0],
  ]) {
    expect(await as(name, command), `${name}: ${command}`).toMatchObject({ code });
  }
  expect(sb.denials).toEqual([]);

  for (const [name, command] of [
    ['Viewer', 'pause'],
    ['Approver', 'publish web -'],
    ['Publisher', 'status'],
  ]) {
    expect((await as(name, command, script('other'))).stderr, `${name}: ${command}`).toContain('denied');
  }
});
