import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { IMAGE_ID } from '../../sandbox/helpers/ec2.ts';
import { MINUTE } from '../../sandbox/index.ts';
import { remedyHelpers, script } from '../support/remedies.ts';
import { PROFILE, RULES_CONFIG, ruleHelpers } from '../support/rules.ts';
import { useSandbox } from '../support/sandbox.ts';

const [, , refreshRule] = RULES_CONFIG.autoRemediate;
const imageRule = { ...refreshRule, name: 'images', tags: { auto: 'images' }, statuses: ['image-outdated'] };
const sb = useSandbox({
  config: {
    ...RULES_CONFIG,
    alertOnImages: true,
    sources: { parameterPaths: ['/golden'] },
    autoRemediate: [...RULES_CONFIG.autoRemediate, imageRule],
  },
});
const t = remedyHelpers(sb);
const r = ruleHelpers(sb);

beforeAll(() => sb.sweep());
afterEach(() => expect(sb.denials).toEqual([]));

const survivors = async ({ name, ids }) => (await sb.groups.members(name)).filter((id) => ids.includes(id));
const whys = ({ remarks }) => remarks.map(({ why }) => why).join(' ');
const warningsFor = async ({ ids }) =>
  (await sb.cli(['approve', ...ids, '--remedy', 'refresh', '--dry-run', '--json'])).json().warnings.join(' ');

async function groupBootingWith(settings, options = {}) {
  const group = await t.outdatedGroup({ size: 3, ...options });
  sb.boots.setFor({ content: script(`v2 ${group.name}`) }, settings);
  return group;
}

describe("a refresh's canary", () => {
  it.each([
    ['failed', 'did not boot (failed)'],
    ['ignored', 'did not boot (ignored)'],
    ['hangs', 'deadline'],
    ['silent', 'was not seen to finish its boot'],
  ])('stops the refresh when its boot is: %s', async (outcome, why) => {
    const group = await groupBootingWith({ outcome });
    const approval = await t.finish(await t.approve(group.ids, 'refresh'));
    await sb.advance(5 * MINUTE);
    expect([approval.state, (await survivors(group)).length]).toEqual(['halted', 2]);
    expect(whys(approval)).toContain(why);
    expect(whys(approval)).toMatch(/cancelled.*Replaced: 1 of 3 members.*now launches template version 2/);
  });

  it('lets the refresh go on after a slow boot that succeeds', async () => {
    const group = await groupBootingWith({ durationMs: 3 * MINUTE });
    const { state } = await t.finish(await t.approve(group.ids, 'refresh'));
    expect([state, await survivors(group)]).toEqual(['done', []]);
  });

  it('has the refresh rolled back where the group is set to another numbered version', async () => {
    const templateId = await sb.groups.createTemplate('pinned', script('v1'));
    const tags = {
      'userdata-drift:allow': 'replace',
      'userdata-drift:desired': `launch-template:${templateId}:latest`,
    };
    const ids = await sb.groups.create('pinned', { templateId, version: '1', size: 3, tags });
    await sb.groups.addVersion(templateId, script('pinned v2', 1));
    await sb.settle();
    const approval = await t.finish(await t.approve(ids, 'refresh'));
    expect(whys(approval)).toMatch(/rolled back.*Replaced: 1 of 3.*now launches template version 1\./);
    const stored = await Promise.all((await sb.groups.members('pinned')).map(t.stored));
    expect(stored).toEqual([script('v1'), script('v1'), script('v1')]);
  });

  it('stops the refresh in time although the refresh cannot be read', async () => {
    const group = await groupBootingWith({ outcome: 'hangs' });
    const id = await t.approve(group.ids, 'refresh');
    await t.until(async () => /Waiting for i-/.test((await t.approval(id)).detail ?? ''));
    const reads = { caller: 'remediate', action: 'DescribeInstanceRefreshes' };
    sb.faults.add(reads, { error: 'ValidationError', status: 400 }, { times: 999 });
    await t.finish(id);
    expect(await survivors(group)).toHaveLength(2);
  });

  it('stops the refresh in time although no read has shown the canary', async () => {
    const group = await groupBootingWith({ outcome: 'hangs' });
    const when = () => t.calls('StartInstanceRefresh', group.name).length > 0;
    const reads = { caller: 'remediate', action: 'DescribeInstanceRefreshes', when };
    sb.faults.add(reads, { error: 'ValidationError', status: 400 }, { times: 999 });
    await t.finish(await t.approve(group.ids, 'refresh'));
    expect(await survivors(group)).toHaveLength(2);
  });

  it('is said beforehand to be at risk from a final_message', async () => {
    const group = await t.outdatedGroup({ size: 2 });
    await sb.groups.addVersion(group.templateId, '#cloud-config\nfinal_message: Ready\n');
    await sb.settle();
    expect(await warningsFor(group)).toContain("final_message replaces cloud-init's last line");
  });

  it('is not reported as done for a group of one whose new member fails', async () => {
    const group = await groupBootingWith({ outcome: 'failed', durationMs: 4 * MINUTE }, { size: 1 });
    expect(await warningsFor(group)).toContain('There is no canary');
    expect((await t.finish(await t.approve(group.ids, 'refresh'))).state).toBe('halted');
  });

  it('is said beforehand to be unreadable off Nitro, and then need not succeed', async () => {
    const data = { InstanceType: 'm4.large' };
    const group = await groupBootingWith({ nitro: false, outcome: 'silent' }, { size: 2, data });
    expect(await warningsFor(group)).toContain("The canary's boot cannot be read");
    expect((await t.finish(await t.approve(group.ids, 'refresh'))).state).toBe('done');
  });
});

describe('content that failed at boot', () => {
  it('is neither recommended nor rolled out by a rule on that image, until someone accepts the failure', async () => {
    const content = script('bad at boot');
    sb.boots.setFor({ content }, { outcome: 'failed' });
    await r.upload('boots', content);
    const [behind] = await r.launchBehind('boots', 1);
    const scheduled = await r.latestByRule();
    const failed = await sb.ec2.launch({ userData: content, tags: { 'userdata-drift:desired': 'boots' } });
    await t.finish(scheduled.id);
    await r.giveRulesTime();
    const { offers } = (await sb.cli(['show', behind, '--json'])).json();
    expect([t.runs(behind), offers.some(({ recommended }) => recommended)]).toEqual([0, false]);
    expect(offers[0].warnings[0]).toContain(`failed at the boot of ${failed}`);

    await sb.cli(['accept', failed]);
    await r.giveRulesTime();
    await t.until(() => t.runs(behind) === 1);
  });
});

describe('a new golden image', () => {
  let images = 0;
  const newImage = () => `ami-0bbbbbbbbbbbbbb${String(++images).padStart(2, '0')}`;

  async function goldenGroup(name, auto, size = 2, moreTags = {}) {
    const path = `/golden/${name}`;
    await sb.sources.putParameter(path, IMAGE_ID);
    const data = { ImageId: `resolve:ssm:${path}` };
    const templateId = await sb.groups.createTemplate(name, script(name), { data });
    const tags = { 'userdata-drift:allow': 'replace', auto, ...moreTags };
    const ids = await sb.groups.create(name, { templateId, size, tags, attributes: PROFILE });
    await sb.settle();
    async function bake() {
      const image = newImage();
      await sb.sources.putParameter(path, image);
      await sb.advance(MINUTE);
      return image;
    }
    const running = async () =>
      Promise.all((await sb.groups.members(name)).map(async (id) => (await sb.ec2.describe(id)).ImageId));
    return { name, ids, templateId, data, bake, running };
  }

  it('is left alone by a rule that does not name images', async () => {
    const group = await goldenGroup('unnamed', 'refresh');
    await group.bake();
    await r.giveRulesTime();
    expect(t.calls('StartInstanceRefresh', group.name)).toEqual([]);
  });

  it('is rolled out by a rule that does, with a cap for each image, even after a Cancel of another image', async () => {
    const group = await goldenGroup('weekly', 'images');
    await group.bake();
    await r.cancelLatest();
    await r.giveRulesTime();
    expect(await group.running()).toEqual([IMAGE_ID, IMAGE_ID]);
    for (let week = 0; week < 2; week++) {
      const image = await group.bake();
      expect((await t.finish((await r.latestByRule()).id)).state).toBe('done');
      expect(await group.running()).toEqual([image, image]);
    }
  });

  it('carries no new user data along under a rule that is only for images', async () => {
    const group = await goldenGroup('riding', 'images');
    await group.bake();
    await sb.groups.addVersion(group.templateId, script('riding v2'), { data: group.data });
    await r.giveRulesTime();
    await r.giveRulesTime();
    expect(t.calls('StartInstanceRefresh', group.name)).toEqual([]);
  });

  it("is not rolled out by a rule if the group's thin bootstrap script has failed on it", async () => {
    await r.upload('fetched', script('fetched'));
    await sb.advance(MINUTE);
    const tags = { 'userdata-drift:script': 'fetched' };
    const group = await goldenGroup('thin', 'images', 2, tags);
    const ImageId = await group.bake();
    const scheduled = await r.latestByRule();
    sb.boots.setFor({ imageId: ImageId }, { outcome: 'failed' });
    const templateId = await sb.groups.createTemplate('early', script('loader'), { data: { ImageId } });
    const [failed] = await sb.groups.create('early', { templateId, size: 1, tags });
    await t.finish(scheduled.id);
    await r.giveRulesTime();
    expect(t.calls('StartInstanceRefresh', group.name)).toEqual([]);
    expect(await warningsFor(group)).toContain(`new members fetch failed at the boot of ${failed}`);
  });

  it('does not replace a member whose image was accepted', async () => {
    const group = await goldenGroup('excepted', 'images');
    await group.bake();
    await sb.cli(['accept', group.ids[1]]);
    await r.giveRulesTime();
    expect(await survivors(group)).toEqual(group.ids);
  });

  it.each([
    ['template', '/golden/moving-template'],
    ['tag', '/golden/wanted'],
  ])("cancels the refresh when the %s's parameter moves, even with no event", async (whose, path) => {
    await sb.sources.putParameter('/golden/wanted', IMAGE_ID);
    const tags = whose === 'tag' ? { 'userdata-drift:image': `ssm:${path}` } : {};
    const group = await goldenGroup(`moving-${whose}`, 'none', 3, tags);
    const approved = await group.bake();
    await sb.sources.putParameter('/golden/wanted', approved);
    await sb.advance(MINUTE);
    const id = await t.approve([], 'refresh', '--group', group.name, '--status', 'image-outdated');
    await t.until(async () => (await group.running()).includes(approved));
    sb.events.setFate('drop');
    await sb.sources.putParameter(path, newImage());
    const approval = await t.finish(id);
    expect([approval.state, (await group.running()).sort()]).toEqual([
      'superseded',
      [IMAGE_ID, IMAGE_ID, approved],
    ]);
    expect(whys(approval)).toContain('no longer the one that was approved');
  });
});
