// What the fixture was recorded from. It runs in the release's sandbox, so it uses only helpers which that has.
import assert from 'node:assert/strict';
import { ACCOUNT, MINUTE, SECOND, SLACK, SLACK_CONFIG, textOf } from '../../sandbox/index.ts';

export const CONFIG = {
  mode: 'remediate' as const,
  grace: { instanceMinutes: 0 },
  slack: { ...SLACK_CONFIG, securityChannel: SLACK.securityChannel },
  notify: { eventBus: 'default' },
  teams: [{ name: 'db', tags: { team: 'db' }, secondApprover: true }],
  rollout: { bakeMinutes: 0.5, betweenWavesMinutes: 0, waveSize: 2 },
  autoRemediate: [
    {
      name: 'auto',
      sources: ['*'],
      tags: { auto: 'yes' },
      instanceProfiles: ['web'],
      remedy: 'run' as const,
      maxInstances: 3,
      delayMinutes: 5,
    },
  ],
};

/** A script that leaves a line in the guest's `runs` file each time it executes. */
export const script = (name: string, exitCode = 0) =>
  `#!/bin/sh\necho ${name} >> "$GUEST_ROOT/runs"\nexit ${exitCode}\n`;

/** Launch options for an instance that is named after its source, and boots with that source's version 1. */
export const fromSource = (name: string, tags = {}) => ({
  userData: script(`${name} v1`),
  tags: { Name: name, 'userdata-drift:desired': name, 'userdata-drift:allow': 'restart', ...tags },
  attributes: { IamInstanceProfile: { Arn: `arn:aws:iam::${ACCOUNT}:instance-profile/web` } },
});

export const UNDER_RULE = { auto: 'yes' };

/** Leaves a deployment with a record of every kind. Each case's instances carry its name. */
export async function playScenario(sb) {
  async function publish(name: string, content: string, metadata?: object) {
    await sb.guests.allow(content);
    await sb.publish(name, content, { metadata });
    await sb.advance(MINUTE);
  }
  async function inSync(name: string, { size = 1, tags = {} } = {}) {
    await publish(name, script(`${name} v1`));
    const ids = await sb.ec2.launchMany(size, fromSource(name, tags));
    await sb.advance(MINUTE);
    return ids.sort();
  }
  async function outdated(name: string, { exitCode = 0, metadata = undefined, ...options } = {}) {
    const ids = await inSync(name, options);
    await publish(name, script(`${name} v2`, exitCode), metadata);
    return ids;
  }
  async function edited(name: string, content: string) {
    const [id] = await inSync(name);
    await sb.ec2.edit(id, content, { as: { user: 'bob' } });
    await sb.advance(3 * MINUTE);
    return id;
  }
  async function cli(...args: string[]) {
    const { code, stderr } = await sb.cli(args);
    assert.equal(code, 0, stderr);
    await sb.settle();
  }
  async function cancelRule() {
    const { id } = (await sb.items()).find(({ pk, state }) => pk === 'APPROVALS' && state === 'scheduled');
    await cli('cancel', id);
  }
  async function untilCalled(action: string, id: string) {
    const isIt = (call) => call.action === action && JSON.stringify(call.params).includes(id);
    while (!sb.calls.some(isIt)) await sb.advance(5 * SECOND);
  }

  await sb.sweep();
  await inSync('steady');
  await sb.ec2.launch({ userData: script('baseline'), tags: { Name: 'baseline' } });
  await outdated('open');
  await sb.ec2.terminate(await outdated('terminated'));
  await cli('accept', await edited('accepted', script('by hand')));
  await edited('critical', '#cloud-boothook\n#!/bin/sh\necho planted\n');
  await cli('snooze', ...(await outdated('snoozed')), '--for', '3d');
  await sb.ec2.launch(fromSource('unknown'));

  await publish('thin', script('thin v1'));
  const thinTags = { Name: 'thin', 'userdata-drift:script': 'thin', 'userdata-drift:allow': 'run' };
  await sb.ec2.launch({ userData: '#!/bin/sh\necho loader\n', tags: thinTags });
  await sb.advance(MINUTE);
  await publish('thin', script('thin v2'));

  await outdated('cancelled', { size: 2, tags: UNDER_RULE });
  await cancelRule();
  await outdated('cancelled-release', { size: 2, tags: UNDER_RULE, metadata: { release: 'r42' } });
  await cancelRule();
  await outdated('capped', { size: 2, tags: UNDER_RULE });
  await outdated('failed', { size: 2, tags: UNDER_RULE, exitCode: 1 });
  await sb.advance(10 * MINUTE);

  await cli('approve', ...(await outdated('pending-store')), '--remedy', 'store', '--yes');
  const [guarded] = await outdated('needs-second', { tags: { team: 'db' } });
  await sb.slack.click(
    sb.slack.posts().findLast((message) => textOf(message).includes(guarded)),
    'Run now',
  );
  const rollout = await outdated('rollout', { size: 5 });
  const [restarting] = await outdated('restarting');
  await sb.sweep();
  await sb.sweep();

  // The recording ends with the rollout's second wave sent but not yet seen to end, and an instance stopped.
  for (const id of rollout.slice(1, 3)) sb.guests.set(id, { durationMs: 2 * MINUTE });
  await cli('approve', ...rollout, '--remedy', 'run', '--yes');
  await untilCalled('SendCommand', rollout[2]);
  await cli('approve', restarting, '--remedy', 'restart', '--yes');
  await untilCalled('StopInstances', restarting);
  sb.paused.add('remediate');
  await cli('pause');
  await sb.advance(3 * MINUTE);
}
