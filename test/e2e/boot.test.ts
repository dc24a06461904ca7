import { EC2Client, RebootInstancesCommand } from '@aws-sdk/client-ec2';
import { PurgeQueueCommand, SQSClient } from '@aws-sdk/client-sqs';
import { beforeAll, describe, expect, it } from 'vitest';
import { bootOf } from '../../core/checks/boot/facts.ts';
import { findingsOf } from '../../core/model/row.ts';
import { sha256 } from '../../core/userdata/hash.ts';
import { IMAGE_ID } from '../../sandbox/helpers/ec2.ts';
import { buttonsOf, HOUR, MINUTE, SECOND, SLACK_CONFIG, textOf } from '../../sandbox/index.ts';
import { NEXT_EDIT } from '../support/alerts.ts';
import { remedyHelpers, script } from '../support/remedies.ts';
import { useSandbox } from '../support/sandbox.ts';
import { tagged } from './rows.ts';

const OTHER_REGION = 'eu-west-1';
const OTHER_IMAGE = 'ami-0fedcba9876543210';

const sb = useSandbox({ config: { mode: 'remediate', slack: SLACK_CONFIG, regions: [OTHER_REGION] } });
const t = remedyHelpers(sb);

const failing = (name) => script(name, 1);
const launch = (Name, userData, options = {}) =>
  sb.ec2.launch({ userData, ...options, tags: { Name, ...options.tags } });
const postsAbout = (name) => sb.slack.posts().filter((post) => textOf(post).includes(`\`${name}\``));
const reads = (id) =>
  sb.calls.filter(({ action, params }) => action === 'GetConsoleOutput' && params.InstanceId === id);
const boot = async (id, region) => bootOf((await t.row(id, region)).knowledge);
const openTopics = async (id) =>
  findingsOf(await t.row(id)).flatMap(({ alert, cause }) => (alert ? cause.topic : []));

function onlyPost(name) {
  expect(postsAbout(name)).toHaveLength(1);
  return postsAbout(name)[0];
}

/** Whether the memory of failed boots holds this content on this image. */
async function hasFailed(content, imageId = IMAGE_ID) {
  const items = await sb.items();
  const hash = sha256(Buffer.from(content));
  return items.some(
    (item) =>
      item.pk === 'INSTANCES#BOOT-FAILURES' &&
      item.hash === hash &&
      item.imageId === imageId &&
      item.failedAt >= (item.clearedAt ?? 0),
  );
}

/** Launches an instance whose first boot is still running when this returns. */
async function slowLaunch(name, settings, options) {
  const id = await launch(name, script(name), options);
  sb.boots.set(id, settings);
  await sb.settle();
  return id;
}

async function failingGroup(name, size) {
  const templateId = await sb.groups.createTemplate(name, failing(name));
  const ids = await sb.groups.create(name, { templateId, size, tags: { Name: name } });
  return { templateId, ids };
}

let old;
let oldAndGone;
beforeAll(async () => {
  sb.events.setFate('drop');
  [old, oldAndGone] = await sb.ec2.launchMany(2, { userData: failing('old'), tags: { Name: 'old' } });
  await sb.ec2.terminate(oldAndGone);
  sb.events.setFate('deliver');
  await sb.sweep();
});

it('reads no console of what was there before the deployment', async () => {
  await sb.ec2.stop(old);
  await sb.ec2.start(old);
  await sb.sweep();
  expect([...reads(old), ...reads(oldAndGone), ...postsAbout('old')]).toEqual([]);
  expect(await boot(old)).toMatchObject({ outcome: 'unknown' });
});

it('judges boots in a scan only when asked, and warns once without the right', async () => {
  const failed = await launch('scanned', failing('scanned'), { tags: { team: 'scanned' } });
  const scan = (...flags) => sb.cli(['scan', '--tag', 'team=scanned', '--json', ...flags]);
  expect((await scan()).json().instances[0].boot.outcome).toBe('unknown');
  expect(reads(failed)).toEqual([]);
  const asked = await scan('--boot');
  expect([asked.code, asked.json().instances[0].boot.outcome]).toEqual([1, 'failed']);
  const { stdout } = await sb.cli(['scan', '--tag', 'team=scanned', '--boot']);
  expect(stdout).toContain('First boots: 1 boot-failed.\n1 instance: ');
  sb.faults.add({ action: 'GetConsoleOutput', caller: 'cli' }, 'deny');
  const denied = await scan('--boot');
  expect(denied.json().warnings).toEqual([expect.stringContaining('ec2:GetConsoleOutput was denied')]);
});

describe('a first boot that fails', () => {
  const content = '#!/bin/sh\napt-get install nginx\nif true; then\nexit 1\n';
  let id;

  it('alerts at once with what the lint finds, and lets no console text out', async () => {
    await sb.publish('web', content);
    id = await launch('web', content, { tags: tagged('web') });
    sb.boots.set(id, { output: 'token=console-only-secret' });
    await sb.settle();
    const text = textOf(onlyPost('web'));
    expect(text).toContain('The first boot failed on 1 instance');
    expect(text).toMatch(
      /scripts-user.*The lint finds \d problems? in its user data\. Line \d, shell-syntax/s,
    );
    expect(buttonsOf(onlyPost('web'))).toHaveLength(2);
    expect(JSON.stringify([await sb.traces(), sb.slack.posts()])).not.toMatch(
      /console-only|Failed to run module/,
    );
    expect(await hasFailed(content)).toBe(true);
  });

  it('keeps its status, is not said to have run, and makes the status command exit 1', async () => {
    const result = await sb.cli(['status', id, '--json']);
    expect(result.code).toBe(1);
    expect(result.json().instances[0]).toMatchObject({
      status: 'in-sync',
      reason: 'It was launched with the desired version, but its first boot failed.',
      boot: { outcome: 'failed', module: 'scripts-user', exitCode: null, evidence: 'module-failed' },
      findings: [{ check: 'boot', status: 'boot-failed', quiet: null }],
    });
  });

  it('keeps the verdict through a reboot, a restart and an edit, which has its own finding', async () => {
    await sb.client(EC2Client).send(new RebootInstancesCommand({ InstanceIds: [id] }));
    await sb.ec2.edit(id, script('edited'));
    await sb.sweep();
    expect(await boot(id)).toMatchObject({ outcome: 'failed' });
    expect(await openTopics(id)).toEqual(['modified', 'boot-failed']);
    expect(reads(id)).toHaveLength(1);
  });

  it('is accepted by itself, which clears its content', async () => {
    await sb.cli(['accept', id, '--status', 'boot-failed']);
    await sb.advance(NEXT_EDIT);
    expect(await openTopics(id)).toEqual(['modified']);
    expect(await hasFailed(content)).toBe(false);
  });
});

it('remembers content by image, until an equivalent boots well on that image', async () => {
  const content = '#cloud-config\nruncmd: [setup]\n';
  const equivalent = '#cloud-config\n# The same.\nruncmd:\n  - setup\n';
  sb.boots.setFor({ content }, { outcome: 'failed' });
  await launch('flaky', content);
  await sb.settle();
  const templateId = await sb.groups.createTemplate('elsewhere', equivalent, {
    data: { ImageId: OTHER_IMAGE },
  });
  await sb.groups.create('elsewhere', { templateId, size: 1 });
  await sb.settle();
  expect([await hasFailed(content), await hasFailed(content, OTHER_IMAGE)]).toEqual([true, false]);

  await launch('flaky-again', equivalent);
  await sb.settle();
  expect(await hasFailed(content)).toBe(false);
});

it("blames a thin bootstrap's script, and is resolved by a run of a fixed one", async () => {
  const [loader, broken] = [script('loader'), script('broken')];
  await sb.publish('thin', broken);
  await sb.advance(2 * SECOND);
  const tags = { 'userdata-drift:script': 'thin', 'userdata-drift:allow': 'run' };
  const id = await launch('thin', loader, { tags });
  sb.boots.set(id, { outcome: 'failed' });
  await sb.settle();
  const alert = onlyPost('thin');
  expect([await hasFailed(broken), await hasFailed(loader)]).toEqual([true, false]);

  await t.publish('thin', script('fixed'));
  await t.finish(await t.approve(id, 'run'));
  await sb.advance(NEXT_EDIT);
  expect(textOf(alert)).toContain('Resolved: the first boot failed');
  expect(await hasFailed(broken)).toBe(true);
});

it('is snoozed only by a snooze of that failure', async () => {
  await sb.publish('quiet', script('newer'));
  const id = await slowLaunch(
    'quiet',
    { outcome: 'failed', durationMs: 4 * MINUTE },
    { tags: tagged('quiet') },
  );
  await sb.cli(['snooze', id, '--for', '1h']);
  await sb.advance(5 * MINUTE);
  expect(await openTopics(id)).toEqual(['boot-failed']);
  await sb.cli(['snooze', id, '--status', 'boot-failed', '--for', '10m']);
  await sb.sweep();
  expect(await openTopics(id)).toEqual([]);
  await sb.advance(11 * MINUTE);
  await sb.sweep();
  expect(await openTopics(id)).toContain('boot-failed');
});

describe('a group whose members fail', () => {
  it('is one message that stays open, whether or not they were terminated before we looked', async () => {
    const { ids, templateId } = await failingGroup('loop', 3);
    await sb.groups.resize('loop', 0);
    await sb.settle();
    await sb.groups.resize('loop', 2);
    await sb.settle();
    await sb.groups.resize('loop', 0);
    await sb.sweep();
    await sb.advance(NEXT_EDIT);
    const alert = onlyPost('loop');
    expect(textOf(alert)).toContain('The first boot failed on 5 instances');
    expect(sb.slack.thread(alert)).toEqual([]);
    expect(reads(ids[0])).toHaveLength(1);
    expect((await t.history(ids[0])).map(({ status }) => status)).toContain('boot-failed');
    const status = await sb.cli(['status', '--group', 'loop', '--json']);
    expect([status.code, status.json().instances.length]).toEqual([1, 5]);

    await sb.groups.addVersion(templateId, script('loop fixed'));
    await sb.groups.resize('loop', 1);
    await sb.settle();
    await sb.sweep();
    await sb.advance(NEXT_EDIT);
    expect(textOf(alert)).toContain('Resolved: the first boot failed on 5 instances');
    expect(await hasFailed(failing('loop'))).toBe(true);
  });

  it('can be accepted in Slack once they are gone', async () => {
    await failingGroup('gone', 2);
    await sb.groups.resize('gone', 0);
    await sb.advance(NEXT_EDIT);
    await sb.slack.click(onlyPost('gone'), 'Accept');
    await sb.advance(NEXT_EDIT);
    expect(textOf(onlyPost('gone'))).toContain('Accepted: the first boot failed on 2 instances');
    expect(await hasFailed(failing('gone'))).toBe(false);
  });

  it('is found by a sweep if every event is lost, and ends as closed, not resolved', async () => {
    sb.events.setFate('drop');
    await failingGroup('unseen', 2);
    await sb.groups.resize('unseen', 0);
    await sb.sweep();
    await sb.advance(5 * HOUR);
    await sb.sweep();
    expect(textOf(onlyPost('unseen'))).toContain('The first boot failed on 2 instances');
    await sb.advance(HOUR);
    await sb.sweep();
    await sb.advance(NEXT_EDIT);
    expect(textOf(onlyPost('unseen'))).toContain('Closed: the first boot failed on 2 instances');
  });

  it("goes by the template's user data if a terminated member's cannot be read", async () => {
    await failingGroup('unread', 1);
    await sb.groups.resize('unread', 0);
    sb.faults.add({ action: 'DescribeInstanceAttribute' }, { error: 'InvalidInstanceID.NotFound' });
    await sb.settle();
    expect(await hasFailed(failing('unread'))).toBe(true);
  });
});

it('says nothing of sensitive user data, not even what the lint finds', async () => {
  const content = '#!/bin/sh\nif true; then\nexit 7\n';
  const id = await launch('vault', content);
  await sb.bind('envs/vault', { [id]: { content, sensitive: true } });
  await sb.settle();
  expect(textOf(onlyPost('vault'))).toContain('The first boot failed');
  expect((await t.row(id)).knowledge.facts.boot.incident).not.toHaveProperty('lint');
  expect(textOf(onlyPost('vault'))).not.toContain('lint');
  const selected = await sb.cli(['status', '--source', 'terraform:envs/vault/default', '--json']);
  expect(selected.json().instances).toMatchObject([{ instanceId: id }]);
});

it('fills in the content and the lint once user data that could not be read can be', async () => {
  const denial = sb.faults.add({ action: 'DescribeInstanceAttribute', caller: 'check' }, 'deny');
  const id = await launch('blind', failing('blind'));
  await sb.settle();
  expect(textOf(onlyPost('blind'))).toContain('What it was launched with is not known.');
  denial.remove();
  await sb.advance(2 * MINUTE);
  expect(await openTopics(id)).toEqual(['boot-failed']);
  expect(textOf(postsAbout('blind').at(-1))).toContain('The lint finds');
  expect(await hasFailed(failing('blind'))).toBe(true);
});

it('records a launch although the memory of failed boots cannot be read', async () => {
  const isOfMemory = ({ params }) => JSON.stringify(params).includes('BOOT-FAILURES');
  const fault = sb.faults.add({ action: 'Query', caller: 'check', when: isOfMemory }, 'deny');
  const id = await launch('fine', script('fine'));
  await sb.settle();
  expect([fault.hits, (await boot(id)).outcome]).toEqual([1, 'succeeded']);
});

it('makes one message of one version in two Regions', async () => {
  await launch('twice', failing('twice'));
  const abroad = await launch('twice', failing('twice'), { region: OTHER_REGION });
  await sb.advance(NEXT_EDIT);
  expect(await boot(abroad, OTHER_REGION)).toMatchObject({ outcome: 'failed' });
  expect(textOf(onlyPost('twice'))).toContain('on 2 instances');
});

it('reports ignored user data, which counts against the content', async () => {
  await slowLaunch('skipped', { outcome: 'ignored' });
  expect(textOf(onlyPost('skipped'))).toContain('User data was ignored at first boot');
  expect(await hasFailed(script('skipped'))).toBe(true);
});

describe('a first boot that takes a while', () => {
  it('is read four times in three minutes, and never again', async () => {
    const id = await slowLaunch('slow', { durationMs: 3 * MINUTE });
    expect(await boot(id)).toMatchObject({ outcome: 'running' });
    await sb.advance(5 * MINUTE);
    await sb.sweep();
    expect(await boot(id)).toMatchObject({ outcome: 'succeeded' });
    expect(reads(id)).toHaveLength(4);
  });

  it('alerts past the deadline, and is resolved when it ends', async () => {
    const id = await slowLaunch('late', { durationMs: 18 * MINUTE });
    await sb.advance(14 * MINUTE);
    expect(postsAbout('late')).toEqual([]);
    await sb.advance(MINUTE);
    expect(textOf(onlyPost('late'))).toContain('The first boot is overdue');
    await sb.advance(5 * MINUTE);
    expect(textOf(onlyPost('late'))).toContain('Resolved: the first boot was overdue');
    expect(await boot(id)).toMatchObject({ outcome: 'succeeded' });
  });

  it('is overdue although its output has flooded the console, until it is seen to end', async () => {
    const id = await slowLaunch('noisy', { durationMs: 18 * MINUTE, output: 'Retrying\n'.repeat(8000) });
    await sb.advance(16 * MINUTE);
    expect(await openTopics(id)).toEqual(['boot-overdue']);
    await sb.advance(5 * MINUTE);
    expect([await openTopics(id), (await boot(id)).outcome]).toEqual([[], 'unknown']);
  });

  it('is interrupted by a stop, which does not count against the content', async () => {
    const id = await slowLaunch('halted', { outcome: 'hangs' });
    await sb.ec2.stop(id);
    await sb.settle();
    await sb.ec2.start(id);
    await sb.advance(MINUTE);
    expect(await openTopics(id)).toEqual(['boot-interrupted']);
    expect(await hasFailed(script('halted'))).toBe(false);
  });

  it('is unknown if a stop and start come between two reads, however clean the second boot is', async () => {
    const id = await slowLaunch('unseen-stop', { outcome: 'hangs' });
    await sb.ec2.stop(id);
    await sb.ec2.start(id);
    await sb.settle();
    expect(await boot(id)).toMatchObject({ outcome: 'unknown', nextReadAt: undefined });
  });

  it('is followed by the sweep if the request for the next read is lost', async () => {
    const id = await slowLaunch('lost', { outcome: 'failed', durationMs: 2 * MINUTE });
    await sb.client(SQSClient).send(new PurgeQueueCommand({ QueueUrl: sb.deployment.queues.hints }));
    await sb.advance(10 * MINUTE);
    expect(await openTopics(id)).toEqual([]);
    await sb.sweep();
    expect(await openTopics(id)).toEqual(['boot-failed']);
  });
});

it('goes by the posted copy without Nitro, and calls no boot overdue by it', async () => {
  const failed = await slowLaunch('xen', { nitro: false, outcome: 'failed' });
  const slow = await slowLaunch('xen-slow', { nitro: false, durationMs: 8 * MINUTE });
  await sb.advance(16 * MINUTE);
  expect(await openTopics(failed)).toEqual(['boot-failed']);
  expect(await boot(slow)).toMatchObject({ outcome: 'unknown', overdue: undefined, nextReadAt: undefined });
  expect(reads(slow).filter(({ params }) => params.Latest)).toHaveLength(1);
});

it('raises no alert without the right to read consoles, and says why in the status', async () => {
  sb.faults.add({ action: 'GetConsoleOutput' }, 'deny');
  const id = await launch('denied', failing('denied'));
  await sb.advance(16 * MINUTE);
  await sb.sweep();
  await sb.sweep();
  expect(postsAbout('denied')).toEqual([]);
  expect(await boot(id)).toMatchObject({
    evidence: expect.stringContaining('denied'),
    nextReadAt: undefined,
  });
});
