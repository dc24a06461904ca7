import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { MINUTE, SLACK, textOf } from '../../sandbox/index.ts';
import { remedyHelpers, script } from '../support/remedies.ts';
import { boothook, RULES_CONFIG, ruled, ruleHelpers } from '../support/rules.ts';
import { useSandbox } from '../support/sandbox.ts';

const sb = useSandbox({ config: RULES_CONFIG, concurrent: true });
const t = remedyHelpers(sb);
const r = ruleHelpers(sb);

beforeAll(() => sb.sweep());
afterEach(() => expect(sb.denials).toEqual([]));

describe("a rule's refresh", () => {
  it('does not replace a snoozed member', async () => {
    const { ids, release, survivors } = await r.ruledGroup('snoozed', 2);
    await release();
    await sb.cli(['snooze', ids[1], '--for', '3d']);
    const { remarks } = await t.finish((await r.latestByRule()).id);
    expect([await survivors(), remarks[0].why]).toEqual([ids, expect.stringContaining(ids[1])]);
  });

  it('is cancelled when a member that it has yet to replace is snoozed', async () => {
    const { name, release, survivors } = await r.ruledGroup('snoozed-late', 3);
    await release();
    await t.until(() => t.calls('StartInstanceRefresh', name).length > 0);
    const last = (await sb.groups.members(name)).at(-1);
    await sb.cli(['snooze', last, '--for', '3d']);
    await t.finish((await r.latestByRule()).id);
    await sb.advance(5 * MINUTE);
    expect(await survivors()).toContain(last);
  });

  it('does not replace a member with an open critical finding, and nor does a person who has not named it', async () => {
    const { ids, release, survivors } = await r.ruledGroup('edited', 2);
    await sb.ec2.edit(ids[1], boothook('surprise'), { as: { user: 'bob' } });
    await sb.advance(2 * MINUTE);
    await release();
    await sb.advance(10 * MINUTE);
    expect(await survivors()).toEqual(ids);
    const { stderr } = await sb.cli(['approve', ids[0], '--remedy', 'refresh']);
    expect(stderr).toContain(`${ids[1]} may not be replaced. It has an open critical finding`);
  });

  it.each([
    [8, 'is left alone', 8],
    [3, 'is refreshed', 0],
  ])(
    'counts a group that grows from 2 to %i in the delay against a cap of 3: it %s',
    async (size, _, left) => {
      const { name, release } = await r.ruledGroup(`grown-${size}`, 2);
      await release();
      const before = await sb.groups.resize(name, size);
      await t.finish((await r.latestByRule()).id);
      expect((await sb.groups.members(name)).filter((id) => before.includes(id))).toHaveLength(left);
    },
  );
});

describe('a rule', () => {
  it('drops its pending store once the finding is accepted, and says why', async () => {
    const { id, v1 } = await t.outdated(ruled('store'));
    const approval = await t.finish((await r.latestByRule()).id);
    await sb.cli(['accept', id]);
    await sb.ec2.stop(id);
    await sb.advance(12 * MINUTE);
    expect(await t.stored(id)).toBe(v1);
    const listed = (await sb.cli(['approvals', '--all', '--json'])).json().approvals;
    expect(listed.find((each) => each.id === approval.id).progress).toContain(
      'will not be stored on 1 instance. Someone has accepted or snoozed',
    );
  });

  it('starts its delay only when Slack has its notice', async () => {
    sb.slack.fail({ status: 503 }, { times: 1e6 });
    const { id } = await t.outdated(ruled('run'));
    await r.giveRulesTime();
    sb.slack.clearFaults();
    const approval = (await r.latestByRule()).id;
    await t.until(async () => (await t.approval(approval)).notBefore !== undefined);
    await sb.advance(4 * MINUTE);
    expect(t.runs(id)).toBe(0);
    await sb.advance(2 * MINUTE);
    expect(t.runs(id)).toBe(1);
  });

  it("does not take over once a person's rollout was stopped at its canary", async () => {
    const { ids } = await t.outdated({ size: 2, ...ruled('run') });
    const byRule = await r.latestByRule();
    const mine = await t.approve(ids, 'run');
    await t.reach(mine, 'baking');
    await sb.cli(['cancel', mine]);
    await sb.advance(MINUTE);
    expect((await t.approval(byRule.id)).stop?.why).toContain(`${mine} of this version was cancelled`);
    await r.giveRulesTime();
    expect(ids.map(t.runs)).toEqual([1, 0]);
  });
});

describe('approvals of the same version', () => {
  it('run the script once on each instance between them', async () => {
    const { ids } = await t.outdated({ size: 4, allow: 'restart', ...ruled('run') });
    const approvals = [await t.approve(ids, 'run'), await t.approve(ids.slice(1), 'restart')];
    for (const approval of approvals) await t.finish(approval);
    await r.giveRulesTime();
    expect(ids.map(t.runs)).toEqual([1, 1, 1, 1]);
    expect(await Promise.all(ids.map(t.state))).toEqual(Array(4).fill('running'));
  });

  it('all stop when it fails under one, until a person approves it anew', async () => {
    const { ids } = await t.outdated({ size: 3, exitCode: 1 });
    const approvals = [await t.approve(ids, 'run'), await t.approve(ids, 'run-and-store')];
    for (const approval of approvals) await t.finish(approval);
    expect(ids.map(t.runs)).toEqual([1, 0, 0]);
    await t.finish(await t.approve(ids[2], 'run'));
    expect(ids.map(t.runs)).toEqual([1, 0, 1]);
  });

  it('go on when one that shares no instance with them is cancelled', async () => {
    const { ids } = await t.outdated({ size: 2 });
    const [kept, cancelled] = [await t.approve(ids[0], 'run'), await t.approve(ids[1], 'run')];
    await sb.cli(['cancel', cancelled]);
    await t.finish(kept);
    expect(ids.map(t.runs)).toEqual([1, 0]);
  });
});

describe('a rollout', () => {
  it('stops in two Regions for a new version in its bake, even with events lost', async () => {
    const { ids, name, v1 } = await t.outdated({ size: 2 });
    const tags = { 'userdata-drift:desired': name, 'userdata-drift:allow': 'run' };
    const all = [...ids, ...(await sb.ec2.launchMany(2, { region: 'eu-west-1', userData: v1, tags }))];
    await sb.settle();
    const approval = await t.approve(all, 'run');
    await t.reach(approval, 'baking');
    sb.events.setFate('drop');
    await t.publish(name, script('v3'));
    await t.finish(approval);
    expect(all.map(t.runs).sort()).toEqual([0, 0, 0, 1]);
  });

  it('names its canary, and refuses Continue while paused or superseded', async () => {
    const { ids, id, name } = await t.outdated({ size: 2 });
    const approval = await t.approve(ids, 'run');
    await t.reach(approval, 'baking');
    expect((await sb.cli(['approvals'])).stdout).toContain(`The canary ${id} succeeded`);
    await sb.cli(['pause']);
    expect((await sb.cli(['approve', approval, '--continue'])).stderr).toContain('paused all remedies');
    await sb.cli(['resume']);
    sb.paused.add('dispatch').add('remediate');
    await t.publish(name, script('v3'));
    const { stderr } = await sb.cli(['approve', approval, '--continue']);
    sb.paused.clear();
    expect(stderr).toContain('newer desired version');
  });

  it('needs two different approvers in Slack, and the second does not approve a version that came since', async () => {
    const { id, name } = await t.outdated({ tags: { team: 'db' } });
    await sb.advance(MINUTE);
    const alert = r.messagesAbout(id).at(-1);
    const edit = alert.edits.length;
    await Promise.all([1, 2].map(() => sb.slack.click(alert, 'Run now')));
    await sb.slack.click(alert, 'Run now', SLACK.outsider);
    await sb.advance(MINUTE);
    sb.events.setFate('drop');
    await t.publish(name, script('v3'));
    await sb.slack.click(alert, 'Run now', SLACK.secondApprover, alert.edits.length > edit ? { edit } : {});
    await sb.advance(2 * MINUTE);
    expect(t.runs(id)).toBe(0);
  });

  it('neither runs nor stores a Linux script on Windows', async () => {
    const { id } = await t.outdated({ platform: 'windows', allow: 'restart' });
    for (const remedy of ['run', 'store', 'restart']) {
      const { code, stderr } = await sb.cli(['approve', id, '--remedy', remedy, '--dry-run']);
      expect([code, stderr]).toEqual([2, expect.stringContaining('this instance runs Windows')]);
    }
  });

  it('does not know the outcome of a script that ran and then silenced the agent', async () => {
    const { id } = await t.outdated();
    sb.guests.set(id, { silentAgent: true });
    await t.finish(await t.approve(id, 'run'), 45 * MINUTE);
    expect([t.runs(id), (await t.row(id)).knowledge.userData.attempt?.outcome]).toEqual([1, 'unknown']);
  });
});

describe('a deploy in mid-rollout', () => {
  it('that changes the channel runs nothing twice', async () => {
    const { ids, id } = await t.outdated({ size: 3 });
    sb.guests.set(id, { durationMs: 10 * MINUTE });
    await sb.advance(MINUTE);
    await sb.slack.click(r.messagesAbout(id).at(-1), 'Run now');
    await sb.advance(MINUTE);
    await sb.reconfigure((config) => Object.assign(config.slack, { channel: 'C0NEWONE' }));
    await sb.sweep();
    await sb.advance(16 * MINUTE);
    await sb.reconfigure((config) => Object.assign(config.slack, { channel: SLACK.channel }));
    expect(ids.map(t.runs)).toEqual([1, 1, 1]);
  });

  it('that drops a Region leaves its instances alone', async () => {
    const { ids } = await t.outdated({ size: 3, region: 'eu-west-1' });
    const approval = await t.approve(ids, 'run');
    await t.reach(approval, 'baking');
    await sb.reconfigure((config) => Object.assign(config, { regions: [] }));
    await t.finish(approval);
    expect(ids.map(t.runs)).toEqual([1, 0, 0]);
  });

  it('that switches to detect says what a restart and a refresh have left behind', async () => {
    const { name, ids } = await t.outdatedGroup({ size: 3 });
    const { id } = await t.outdated({ allow: 'restart' });
    await t.approve(ids, 'refresh');
    await t.approve(id, 'restart');
    await t.until(
      () => t.calls('StopInstances', id).length > 0 && t.calls('StartInstanceRefresh', name).length > 0,
    );
    // The deploy deletes this function.
    sb.paused.add('remediate');
    await sb.reconfigure((config) => Object.assign(config, { mode: 'detect', autoRemediate: [] }));
    await sb.sweep();
    await sb.advance(MINUTE);
    const said = sb.slack.messages.map(textOf).join('\n');
    expect(said).toContain('Set it back to $Latest by hand');
    expect(said).toContain(`${id}: It may be left stopped`);
  });
});
