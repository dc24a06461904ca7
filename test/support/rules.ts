import { expect } from 'vitest';
import type { ConfigInput } from '../../core/model/config.ts';
import { type Approval, ruleOf } from '../../core/model/remedy.ts';
import { ACCOUNT, MINUTE, type Sandbox, SLACK, SLACK_CONFIG, textOf } from '../../sandbox/index.ts';
import { script } from './remedies.ts';

const rule = { instanceProfiles: ['web'], delayMinutes: 5 };

/** A rule for each of three remedies. An instance chooses one with its tag `auto`. */
export const RULES_CONFIG = {
  mode: 'remediate',
  regions: ['eu-west-1'],
  grace: { instanceMinutes: 0, groupMinutes: 0 },
  slack: { ...SLACK_CONFIG, securityChannel: SLACK.securityChannel },
  notify: { eventBus: 'default' },
  teams: [{ name: 'db', tags: { team: 'db' }, secondApprover: true }],
  bootDeadlineMinutes: 5,
  rollout: { bakeMinutes: 0.5, betweenWavesMinutes: 0 },
  refreshRoles: [`arn:aws:iam::${ACCOUNT}:role/web`],
  autoRemediate: [
    { ...rule, name: 'run', sources: ['*'], tags: { auto: 'run' }, remedy: 'run', maxInstances: 2 },
    { ...rule, name: 'store', sources: ['*'], tags: { auto: 'store' }, remedy: 'store' },
    {
      ...rule,
      name: 'refresh',
      sources: ['group:*'],
      tags: { auto: 'refresh' },
      remedy: 'refresh',
      maxInstances: 3,
    },
  ],
} satisfies ConfigInput;

export const PROFILE = { IamInstanceProfile: { Arn: `arn:aws:iam::${ACCOUNT}:instance-profile/web` } };

export const ruled = (auto: string) => ({ tags: { auto }, attributes: PROFILE });

export const boothook = (word: string) => `#cloud-boothook\n#!/bin/sh\necho ${word}\n`;

export function ruleHelpers(sb: Sandbox) {
  const ruleApprovals = async () =>
    ((await sb.items()).filter(({ pk }) => pk === 'APPROVALS') as Approval[])
      .filter(ruleOf)
      .sort((a, b) => a.createdAt - b.createdAt);
  const latestByRule = async () =>
    (await ruleApprovals()).at(-1) ?? expect.unreachable('no rule has approved');

  return {
    ruleApprovals,
    latestByRule,
    cancelLatest: async () => expect((await sb.cli(['cancel', (await latestByRule()).id])).code).toBe(0),
    messagesAbout: (word: string) => sb.slack.posts().filter((message) => textOf(message).includes(word)),

    /** Long enough for a rule to have acted again, if it were going to. */
    async giveRulesTime() {
      await sb.sweep();
      await sb.advance(7 * MINUTE);
    },

    /** Publishes as `aws s3 cp` does: a new version, whether or not the content has changed. */
    async upload(name: string, content: string, release?: string) {
      await sb.guests.allow(content);
      await sb.publish(name, content, release ? { metadata: { release } } : undefined);
      await sb.settle();
    },

    /** Instances of the rule `run` that booted with something else. The first id is the canary. */
    async launchBehind(source: string, count: number) {
      const tags = { 'userdata-drift:desired': source, 'userdata-drift:allow': 'run', auto: 'run' };
      const ids = await sb.ec2.launchMany(count, { userData: script('old'), attributes: PROFILE, tags });
      await sb.settle();
      return ids.sort();
    },

    /** A group in sync. `release` gives its template new user data, and perhaps another image. */
    async ruledGroup(name: string, size: number, auto = 'refresh') {
      const templateId = await sb.groups.createTemplate(name, script('v1'));
      const tags = { 'userdata-drift:allow': 'replace', auto, Name: name };
      const ids = (await sb.groups.create(name, { templateId, size, tags, attributes: PROFILE })).sort();
      await sb.settle();
      async function release(ImageId?: string) {
        await sb.groups.addVersion(templateId, script(`v2 ${name}`), ImageId ? { data: { ImageId } } : {});
        await sb.settle();
      }
      const survivors = async () => (await sb.groups.members(name)).filter((id) => ids.includes(id)).sort();
      return { name, ids, release, survivors };
    },
  };
}
