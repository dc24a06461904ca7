import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import {
  createStage,
  DEMO_OPTIONS,
  finishFirstSweep,
  releaseScript,
  tagsFor,
  versionOn,
} from '../../sandbox/demo/stage.ts';
import { DRIFT_STORIES } from '../../sandbox/demo/stories.ts';
import { MINUTE, SLACK, startSandbox, textOf } from '../../sandbox/index.ts';
import { useSandbox } from '../support/sandbox.ts';

const sandbox = useSandbox(DEMO_OPTIONS);
const quietStage = () => createStage(sandbox, () => {});
const commandsOn = (id: string) => sandbox.commands.filter(({ InstanceId }) => InstanceId === id);

beforeAll(() => finishFirstSweep(sandbox));

async function outdatedInstance(name: string) {
  const stage = quietStage();
  await sandbox.guests.allow(releaseScript(2));
  await sandbox.publish(name, releaseScript(2));
  const id = await sandbox.ec2.launch({ userData: releaseScript(1), tags: tagsFor(name) });
  await sandbox.advance(5 * MINUTE);
  return { id, alert: stage.nextAlert() };
}

describe('the demo', () => {
  // Each story checks its own steps.
  it.each(DRIFT_STORIES)('$title', async ({ play }) => {
    await play(quietStage());
    expect(sandbox.denials).toEqual([]);
    expect(await sandbox.deadLetters()).toEqual([]);
  });
});

describe('events', () => {
  it('make one finding when each arrives twice', async () => {
    const stage = quietStage();
    sandbox.events.setFate('double');
    const id = await sandbox.ec2.launch({ userData: releaseScript(1) });
    await sandbox.settle();
    await sandbox.ec2.edit(id, releaseScript(9), { as: { user: 'bob' } });
    await sandbox.advance(5 * MINUTE);
    const alert = stage.nextAlert();
    expect(textOf(alert)).toContain(id);
    const members = (await sandbox.items()).filter(
      ({ pk, sk }) => `${pk}`.startsWith('MEMBERS#') && `${sk}`.includes(id),
    );
    expect(members.filter((member) => !member.left)).toHaveLength(1);
  });

  it('are dead-lettered when malformed, without stopping their batch', async () => {
    const stage = quietStage();
    const id = await sandbox.ec2.launch({ userData: releaseScript(1) });
    await sandbox.settle();
    sandbox.enqueue('hints', 'not JSON');
    await sandbox.ec2.stop(id);
    await sandbox.ec2.modify(id, releaseScript(8));
    const before = sandbox.invocations.length;
    await sandbox.settle();
    const batch = JSON.stringify(
      sandbox.invocations.slice(before).find(({ name }) => name === 'check')?.event,
    );
    expect(batch).toContain('not JSON');
    expect(batch).toContain('ModifyInstanceAttribute');
    expect(textOf(stage.nextAlert())).toContain(id);
    await sandbox.advance(180 * MINUTE);
    expect(await sandbox.deadLetters()).toEqual(['not JSON']);
  });
});

describe('a click', () => {
  it('does nothing when forged, stale, from another workspace or from an outsider', async () => {
    const { id, alert } = await outdatedInstance('guarded');
    const press = (user: string, overrides = {}) =>
      sandbox.slack.click(alert, 'approve:run', user, overrides);
    expect(await press(SLACK.approver, { signingSecret: 'a guess' })).toMatchObject({ status: 401 });
    expect(await press(SLACK.approver, { ageMs: 6 * MINUTE })).toMatchObject({ status: 401 });
    await press(SLACK.approver, { workspace: 'T0ELSEWHERE' });
    await press(SLACK.outsider);
    await sandbox.advance(2 * MINUTE);
    expect(commandsOn(id)).toEqual([]);
    expect(sandbox.slack.ephemerals.at(-1)?.user).toBe(SLACK.outsider);

    await press(SLACK.approver);
    await sandbox.advance(2 * MINUTE);
    expect(versionOn(sandbox, id)).toBe('2');
  });

  it('runs the script once when it comes twice, and again afterwards', async () => {
    const { id, alert } = await outdatedInstance('twice');
    const onScreen = structuredClone(alert);
    const press = () => sandbox.slack.click(onScreen, 'approve:run');
    await Promise.all([press(), press()]);
    await sandbox.advance(2 * MINUTE);
    await press();
    await sandbox.advance(2 * MINUTE);
    expect(commandsOn(id).map(({ Status }) => Status)).toEqual(['Success']);
  });
});

it('reports an instance as unknown when its desired version is missing', async () => {
  await sandbox.ec2.launch({ userData: releaseScript(1), tags: tagsFor('never-published') });
  await sandbox.settle();
  const { instances } = (await sandbox.cli(['status', '--source', 'never-published', '--json'])).json();
  expect(instances).toMatchObject([
    { status: 'unknown', reason: expect.stringContaining('never-published') },
  ]);
});

it('fails a story when the template loses a grant', async () => {
  const broken = await startSandbox({
    ...DEMO_OPTIONS,
    editStacks(stacks) {
      const withoutGrant = JSON.stringify(stacks).replaceAll(
        'ec2:DescribeInstanceAttribute',
        'ec2:DescribeImages',
      );
      Object.assign(stacks, JSON.parse(withoutGrant));
    },
  });
  onTestFinished(broken.stop);
  await expect(DRIFT_STORIES[0]?.play(createStage(broken, () => {}))).rejects.toThrow(/unknown/);
  expect(broken.denials[0]).toMatchObject({ caller: 'check', action: 'ec2:DescribeInstanceAttribute' });
});
