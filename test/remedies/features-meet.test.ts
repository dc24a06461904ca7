import { gzipSync } from 'node:zlib';
import { UpdateCommand } from '@aws-sdk/lib-dynamodb';
import { beforeAll, describe, expect, it } from 'vitest';
import { buttonsOf, MINUTE, textOf } from '../../sandbox/index.ts';
import { remedyHelpers, script } from '../support/remedies.ts';
import { boothook, PROFILE, RULES_CONFIG, ruled, ruleHelpers } from '../support/rules.ts';
import { useSandbox } from '../support/sandbox.ts';

const sb = useSandbox({ config: RULES_CONFIG });
const t = remedyHelpers(sb);
const r = ruleHelpers(sb);
beforeAll(() => sb.sweep());

const bob = { as: { user: 'bob' } };

async function editByHand(id, content) {
  await sb.ec2.edit(id, content, bob);
  await sb.advance(3 * MINUTE);
}

describe('an Accept', () => {
  it('holds when the same content is gzipped anew, so no rule runs it', async () => {
    const v2 = script('v2 accepted');
    const packedAt = (time) => {
      const bytes = gzipSync(v2);
      bytes.writeUInt32LE(time, 4);
      return bytes;
    };
    await sb.guests.allow(v2);
    await sb.publish('accepted', packedAt(1));
    const [id] = await r.launchBehind('accepted', 1);
    await sb.cli(['accept', id]);
    await sb.publish('accepted', packedAt(2));
    await r.giveRulesTime();
    await r.giveRulesTime();
    expect([t.runs(id), (await t.row(id)).assessment.accepted]).toEqual([0, true]);
  });

  it("drops a rule's pending store, also when the thin bootstrap's script gives the status", async () => {
    await t.publish('thin', script('thin v1'));
    await sb.advance(MINUTE);
    const tags = { auto: 'store', 'userdata-drift:script': 'thin' };
    const { id, v1 } = await t.outdated({ attributes: PROFILE, tags });
    await t.finish((await r.latestByRule()).id);
    await t.publish('thin', script('thin v2'));
    await sb.cli(['accept', id]);
    expect((await t.row(id)).assessment.subject).toBe('script');
    await sb.ec2.stop(id);
    await sb.advance(12 * MINUTE);
    expect(await t.stored(id)).toBe(v1);
  });

  it('of a hand edit lets no rule run it, even after a later edit is reverted', async () => {
    const byHand = script('by hand');
    await sb.guests.allow(byHand);
    const tags = { 'userdata-drift:allow': 'run', auto: 'run' };
    const id = await sb.ec2.launch({ userData: script('first'), attributes: PROFILE, tags });
    await sb.settle();
    await editByHand(id, byHand);
    await sb.cli(['accept', id]);
    await editByHand(id, script('another'));
    await editByHand(id, byHand);
    await r.giveRulesTime();
    expect(t.runs(id)).toBe(0);
  });

  it('of a critical edit still needs two people after the team tag is removed', async () => {
    const id = await sb.ec2.launch({ userData: script('db'), tags: { team: 'db' } });
    await sb.settle();
    await editByHand(id, boothook('db'));
    await sb.ec2.tag(id, { team: null }, bob);
    await sb.sweep();
    expect((await sb.cli(['accept', id], bob)).code).toBe(2);
    expect((await t.row(id)).assessment.critical).toBe(true);
  });
});

describe("a person's approval", () => {
  it('replaces no more members than its dialog counted, and the new button counts them all', async () => {
    const { name, ids } = await t.outdatedGroup({ size: 2 });
    await sb.advance(MINUTE);
    const members = await sb.groups.resize(name, 4);
    await sb.advance(MINUTE);
    const alert = r.messagesAbout(ids[0]).at(-1);
    await sb.slack.click(alert, /Refresh/);
    await sb.advance(3 * MINUTE);
    expect(await sb.groups.members(name)).toEqual(members);
    expect(sb.slack.thread(alert).map(textOf).join()).toContain('has grown from 2 to 4');
    expect(buttonsOf(alert)[0].confirm.title.text).toContain('4 instances');
  });

  it('destroys no critical edit that was made after the one that it saw', async () => {
    const { name, ids } = await t.outdatedGroup({ size: 1 });
    await editByHand(ids[0], boothook('seen'));
    sb.paused.add('remediate');
    const approval = await t.approve(ids, 'refresh');
    await editByHand(ids[0], boothook('unseen'));
    sb.paused.delete('remediate');
    await t.finish(approval);
    expect(await sb.groups.members(name)).toEqual(ids);
  });

  it("is not recommended, nor given by an older button, once the version has failed in another team's alert", async () => {
    const { id, name, v1 } = await t.outdated({ exitCode: 1, tags: { team: 'db' } });
    const tags = { 'userdata-drift:desired': name, 'userdata-drift:allow': 'run' };
    const other = await sb.ec2.launch({ userData: v1, tags });
    await sb.advance(MINUTE);
    const approval = await t.approve(id, 'run');
    await sb.cli(['approve', approval], bob);
    await t.finish(approval);
    await sb.advance(MINUTE);
    const alert = r.messagesAbout(other).at(-1);
    expect(textOf(alert)).toContain('has failed before');
    await sb.slack.click(alert, 'approve:run', undefined, { edit: 0 });
    await sb.advance(MINUTE);
    expect(t.runs(other)).toBe(0);
    await sb.slack.click(alert, 'approve:run');
    await t.until(() => t.runs(other) === 1);
  });
});

describe('an unreadable record', () => {
  const setFormat = (Key, format) =>
    t.table().client.send(
      new UpdateCommand({
        TableName: sb.deployment.table,
        Key,
        UpdateExpression: 'SET #format = :format',
        ExpressionAttributeNames: { '#format': 'format' },
        ExpressionAttributeValues: { ':format': format },
      }),
    );

  it('makes a rule wait, and does not halt it', async () => {
    const earlier = await t.finish(await t.approve((await t.outdated()).id, 'run'));
    const { id } = await t.outdated(ruled('run'));
    await sb.advance(MINUTE);
    await setFormat({ pk: 'APPROVALS', sk: earlier.id }, 2);
    await sb.advance(18 * MINUTE);
    expect(t.runs(id)).toBe(0);
    await setFormat({ pk: 'APPROVALS', sk: earlier.id }, 1);
    expect([(await t.finish((await r.latestByRule()).id)).state, t.runs(id)]).toEqual(['done', 1]);
  });

  it('of a member stops the refresh that would replace it', async () => {
    const { name, ids } = await t.outdatedGroup({ size: 4 });
    const approval = await t.approve(ids, 'refresh');
    await t.until(() => t.calls('StartInstanceRefresh', name).length > 0);
    await setFormat({ pk: `INSTANCES#${sb.region}`, sk: ids.at(-1) }, 2);
    const { remarks } = await t.finish(approval);
    expect(remarks[0].why).toContain(`${ids.at(-1)} cannot be read`);
    expect(await sb.groups.members(name)).toContain(ids.at(-1));
  });
});
