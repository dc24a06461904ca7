// One fact never hides another: edits, snoozes and Accepts where they meet lost, moved and unreadable sources.
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { hasOpenCriticalEdit } from '../../core/model/row.ts';
import { putRow } from '../../core/store/rows.ts';
import { readSweepState } from '../../core/store/sweeps.ts';
import { transact } from '../../core/store/table.ts';
import { ACCOUNT, buttonsOf, MINUTE, SLACK, SLACK_CONFIG, textOf } from '../../sandbox/index.ts';
import { boothook, tagged } from '../e2e/rows.ts';
import { remedyHelpers, script } from '../support/remedies.ts';
import { useSandbox } from '../support/sandbox.ts';

const AWAY = 'eu-west-1';
const sb = useSandbox({
  config: {
    mode: 'remediate',
    regions: [AWAY],
    grace: { instanceMinutes: 0, groupMinutes: 0 },
    slack: {
      ...SLACK_CONFIG,
      securityChannel: SLACK.securityChannel,
      securityApprovers: ['U0SEC', 'U0SEC2'],
    },
    teams: [{ name: 'db', tags: { team: 'db' }, secondApprover: true }],
    rollout: { bakeMinutes: 0.5, betweenWavesMinutes: 0 },
    autoRemediate: [
      {
        name: 'run',
        sources: ['*'],
        tags: { auto: 'run' },
        instanceProfiles: ['web'],
        remedy: 'run',
        delayMinutes: 5,
      },
    ],
  },
});
const t = remedyHelpers(sb);
beforeAll(() => sb.sweep());

const bob = { as: { user: 'bob' } };
const carol = { as: { user: 'carol' } };
const UNDER_A_RULE = {
  attributes: { IamInstanceProfile: { Arn: `arn:aws:iam::${ACCOUNT}:instance-profile/web` } },
};

const about = (word, channel?) => sb.slack.posts(channel).filter((message) => textOf(message).includes(word));
const incidents = (id) => about(id, SLACK.securityChannel);
const isCritical = async (id) => hasOpenCriticalEdit(await t.row(id));
const findings = async (id) =>
  (await sb.cli(['status', id, '--json']))
    .json()
    .instances[0].findings.map(({ check, status, quiet }) =>
      [check, status, quiet].filter(Boolean).join(' '),
    );

async function inSync(name, tags = {}, options = {}) {
  await t.publish(name, script(name));
  const allTags = tagged(name, { Name: name, 'userdata-drift:allow': 'restart', ...tags });
  const id = await sb.ec2.launch({ userData: script(name), tags: allTags, ...options });
  await sb.settle();
  return id;
}

async function edit(id, content, who = bob) {
  await sb.ec2.edit(id, content, who);
  await sb.advance(2 * MINUTE);
}

async function retag(id, source) {
  await sb.ec2.tag(id, { 'userdata-drift:desired': source }, bob);
  await sb.advance(MINUTE);
}

async function publish(name, content) {
  await t.publish(name, content);
  await sb.advance(MINUTE);
}

async function click(message, label, user?) {
  await sb.slack.click(message, label, user);
  await sb.advance(MINUTE);
}

async function untilUnknownAlerts() {
  await sb.sweep();
  await sb.sweep();
  await sb.advance(MINUTE);
}

describe('while the status is unknown', () => {
  it('a boothook alerts, fails `status`, and can be accepted in Slack', async () => {
    const id = await sb.ec2.launch({ userData: script('blind'), tags: tagged('not-published-yet') });
    await untilUnknownAlerts();
    await click(about(id).at(-1), 'Accept');
    await edit(id, boothook('blind'));
    expect(incidents(id)).toHaveLength(1);
    const status = await sb.cli(['status', id, '--json']);
    expect([status.code, status.json().instances[0]]).toMatchObject([
      1,
      { status: 'unknown', critical: true },
    ]);

    await click(incidents(id)[0], 'Accept', 'U0SEC');
    expect(await findings(id)).toEqual(['user-data unknown accepted', 'edit modified accepted']);
    expect((await sb.cli(['status', id])).code).toBe(0);
  });

  it('accepting a lost source accepts no edit, so no rule runs one', async () => {
    const id = await inSync('lost', { auto: 'run' }, UNDER_A_RULE);
    await sb.guests.allow(script('by hand'));
    await edit(id, script('by hand'));
    await retag(id, null);
    await untilUnknownAlerts();
    await click(about(id, SLACK.channel).at(-1), 'Accept');
    await sb.sweep();
    await sb.advance(7 * MINUTE);
    const { knowledge } = await t.row(id);
    expect(knowledge.userData.desired?.hash).toBe(knowledge.changes[0].from);
    expect([await findings(id), incidents(id).length, t.runs(id)]).toEqual([['edit modified'], 1, 0]);
  });

  it('accepting a lost source leaves a critical edit open, and the baseline before it', async () => {
    const id = await inSync('lost-critical');
    await edit(id, '#cloud-config\nbootcmd:\n  - echo boot\nruncmd:\n  - echo by-hand\n');
    await retag(id, null);
    await sb.cli(['accept', id]);
    await sb.advance(MINUTE);
    const { knowledge, assessment } = await t.row(id);
    expect(assessment).toMatchObject({ status: 'modified', critical: true, accepted: false });
    expect(knowledge.baseline?.hash).toBe(knowledge.changes[0].from);
  });

  it('an edit that was accepted is not run once it becomes the baseline', async () => {
    const id = await inSync('kept', { auto: 'run' }, UNDER_A_RULE);
    await edit(id, script('kept by hand'));
    await sb.cli(['accept', id]);
    await retag(id, null);
    await sb.cli(['accept', id]);
    await sb.advance(MINUTE);
    expect(await findings(id)).toEqual(['user-data not-run accepted']);
  });

  it("a thin bootstrap's script still alerts, and an Accept of either is not one of the other", async () => {
    await publish('fetched', script('fetched 1'));
    const tags = tagged('no-such-loader', { 'userdata-drift:script': 'fetched' });
    const id = await sb.ec2.launch({ userData: script('loader'), tags });
    await sb.settle();
    await sb.cli(['accept', id]);
    await publish('fetched', script('fetched 2'));
    expect(await findings(id)).toEqual(['user-data unknown accepted', 'script outdated']);
    expect(about(id).map(({ text }) => text)).toEqual([
      expect.stringContaining('bootstrap script is outdated'),
    ]);
  });
});

describe('a critical finding', () => {
  it('outlasts a tag that points at the edit, and a revert, and keeps saying that the edit ran', async () => {
    const id = await inSync('retagged');
    await edit(id, boothook('retagged'));
    await retag(id, `launch-template:${await sb.groups.createTemplate('bobs', boothook('retagged'), bob)}`);
    expect(await isCritical(id)).toBe(true);
    await sb.ec2.edit(id, script('retagged'), bob);
    await retag(id, 'retagged');
    await sb.advance(2 * MINUTE);
    expect(await findings(id)).toEqual(['edit modified']);
    expect(incidents(id).map(textOf)).toEqual([expect.stringContaining('that content has run')]);
  });

  it('is raised when the edit and a tag that points at it are seen together', async () => {
    const id = await inSync('together');
    await t.publish('holds-it', boothook('together'));
    await sb.ec2.edit(id, boothook('together'), bob);
    await retag(id, 'holds-it');
    expect(await isCritical(id)).toBe(true);
  });

  it('is not closed by publishing the edit long after it', async () => {
    const id = await inSync('late');
    await edit(id, boothook('late'));
    await sb.advance(15 * MINUTE);
    await publish('late', boothook('late'));
    expect(await isCritical(id)).toBe(true);
  });

  it('is one message with a diff of the edit whatever is published, and once accepted does not come back', async () => {
    const id = await inSync('page');
    await edit(id, boothook('planted'));
    for (const n of [2, 3]) await publish('page', script(`page ${n}`));
    expect(incidents(id)).toHaveLength(1);
    const { diff } = (await sb.cli(['show', id, '--json'])).json();
    expect([diff.includes('+echo planted'), diff.includes('page 3')]).toEqual([true, false]);

    await click(incidents(id)[0], 'Accept', 'U0SEC');
    await publish('page', script('page 4'));
    expect([incidents(id).length, await findings(id)]).toEqual([1, ['user-data outdated']]);
  });

  it('hides neither a new version nor a later edit, and its Accept covers neither', async () => {
    const [behind, editedAgain] = [await inSync('behind'), await inSync('edited-again')];
    for (const id of [behind, editedAgain]) await edit(id, boothook(id));
    await edit(behind, script('behind'));
    await edit(editedAgain, script('something else'));
    await publish('behind', script('behind 2'));
    expect(await findings(behind)).toEqual(['user-data outdated', 'edit modified']);

    await sb.cli(['accept', behind, editedAgain]);
    await sb.advance(MINUTE);
    expect([await findings(behind), await findings(editedAgain)]).toEqual([
      ['user-data outdated'],
      ['edit modified'],
    ]);
    expect(incidents(editedAgain).map(({ text }) => text)).toEqual([
      expect.stringContaining('Accepted: critical'),
      expect.stringContaining('User data was modified'),
    ]);
  });

  it('cannot be snoozed, and takes two people to accept where the team says so', async () => {
    const id = await inSync('two', { team: 'db' });
    await edit(id, boothook('two'));
    expect(await sb.cli(['snooze', id])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('cannot be snoozed'),
    });

    const first = await sb.cli(['accept', id, '--json'], bob);
    const [{ approvalId }] = first.json().skipped;
    expect([first.code, first.json().accepted]).toEqual([2, []]);
    expect((await sb.cli(['accept', id], bob)).stderr).toContain(`userdata-drift approve ${approvalId}`);
    await sb.advance(MINUTE);
    expect(await isCritical(id)).toBe(true);

    await sb.cli(['approve', approvalId], carol);
    await sb.advance(MINUTE);
    expect((await t.row(id)).assessment.accepted).toBe(true);
  });

  it('on Windows in a second Region is put right by a restart', async () => {
    const good = '<powershell>\nWrite-Host good\n</powershell>\n';
    await sb.publish('win', good);
    const tags = tagged('win', { 'userdata-drift:allow': 'restart' });
    const id = await sb.ec2.launch({ region: AWAY, platform: 'windows', userData: good, tags });
    sb.guests.set(id, {
      result: { Status: 'Success', ResponseCode: 0, StandardOutputContent: 'userdata-drift: succeeded\r\n' },
    });
    await sb.settle();
    await edit(id, '<powershell>\nWrite-Host other\n</powershell>\n<persist>true</persist>');
    expect((await t.row(id, AWAY)).assessment.critical).toBe(true);
    await t.finish(await t.approve(id, 'restart'));
    expect([await t.stored(id), await t.state(id)]).toEqual([good, 'running']);
  });
});

describe('a snooze', () => {
  it('outlasts a publish, but does not hide the same edit when it is made again', async () => {
    const id = await inSync('again');
    await edit(id, script('again by hand'));
    await click(about(id).at(-1), /Snooze/);
    await publish('again', script('again 2'));
    expect(await findings(id)).toEqual(['edit modified snoozed']);
    await edit(id, script('again 2'));
    await edit(id, script('again by hand'), carol);
    expect((await t.row(id)).findings.drift?.alert).toBeDefined();
  });

  it('by source covers instances launched later, but no edit of them and no other source', async () => {
    for (const name of ['batch', 'other-batch']) await t.publish(name, script(`${name} 2`));
    const launch = async (name) => {
      const id = await sb.ec2.launch({ userData: script('old'), tags: tagged(name, { Name: name }) });
      await sb.advance(MINUTE);
      return id;
    };
    const first = await launch('batch');
    await sb.cli(['snooze', '--source', 'batch', '--for', '3d']);
    await sb.ec2.terminate(first);
    const [later, other] = [await launch('batch'), await launch('other-batch')];
    expect([about('`batch`').length, about(other).length]).toEqual([1, 1]);
    expect(await findings(later)).toEqual(['user-data outdated snoozed']);
    await edit(later, script('batch by hand'));
    expect(incidents(later)).toHaveLength(1);
  });
});

describe('after the root volume is replaced', () => {
  async function replaceRootVolume(id) {
    await sb.ec2.replaceRootVolume(id);
    await sb.advance(2 * MINUTE);
    expect(await t.status(id)).toBe('in-sync');
  }

  it('a new script is outdated', async () => {
    await publish('thin', script('thin 1'));
    const id = await sb.ec2.launch({ userData: script('loader'), tags: { 'userdata-drift:script': 'thin' } });
    await sb.advance(MINUTE);
    await replaceRootVolume(id);
    await publish('thin', script('thin 2'));
    expect(await t.status(id)).toBe('outdated');
  });

  it('an update in place is not-run, and the next diff is against what ran', async () => {
    const id = await inSync('swap');
    await replaceRootVolume(id);
    await t.publish('swap', script('second'));
    await edit(id, script('second'));
    expect(await t.status(id)).toBe('not-run');
    await publish('swap', script('third'));
    expect((await sb.cli(['show', id])).stdout).toMatch(/From what last ran.*\n-echo swap.*\n\+echo third/s);
  });
});

describe('says only what it knows', () => {
  it('of an instance on its baseline', async () => {
    const id = await sb.ec2.launch({ userData: script('untagged') });
    await sb.settle();
    expect((await sb.cli(['status', id])).stdout).toContain(
      '1 instance: 1 unchanged, not compared with code.',
    );
    expect((await sb.cli(['status', id, '--json'])).json().instances).toMatchObject([
      { status: 'in-sync', compared: false },
    ]);
  });

  it('of a released public IP, which is a note and no alert', async () => {
    await sb.publish('edge', script('edge'), { metadata: { 'terraform-address': 'aws_instance.edge' } });
    const id = await sb.ec2.launch({ userData: script('edge'), tags: tagged('edge'), publicIp: true });
    await sb.settle();
    await sb.ec2.stop(id);
    await sb.advance(3 * MINUTE);
    expect(await sb.cli(['show', id])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('associate_public_ip_address'),
    });
    expect((await t.history(id)).filter(({ status }) => status === 'public-ip-lost')).toHaveLength(1);
    expect(about(id)).toEqual([]);
  });

  it('of content that older comparison rules called equivalent', async () => {
    const { id } = await t.outdated();
    const row = await t.row(id);
    row.knowledge.userData.matches = { [row.knowledge.stored.hash]: true };
    await transact(t.table(), putRow(t.table(), row));
    await sb.sweep();
    expect(Object.values((await t.row(id)).knowledge.userData.matches)).toEqual([false]);
  });
});

describe("keeps users' text as text", () => {
  it('in a name, an edit and a user agent', async () => {
    const Name = '<!channel> <https://example.invalid|x> `*b*` \u202e\u009b31m\nforged line';
    const id = await inSync('markup', { Name });
    const content = '#!/bin/sh\necho "<!channel> ``` <@U0BOB> \u001b]0;t\u0007 \u009b2J \u202e"\n';
    await edit(id, content, { as: { role: 'r', userAgent: '<!here>' } });
    const message = about(id).at(-1);
    expect(buttonsOf(message).length).toBeGreaterThan(0);
    const sent = JSON.stringify([message.text, message.blocks]);
    expect(sent).not.toMatch(/<!channel>|<!here>|<https:\/\/example|<@U0BOB>|\\u001b|\u009b|\u202e/);
    const commands = [
      'status',
      'show',
      'history',
      'scan',
      'approve --dry-run',
      'accept --dry-run',
      'status --json',
    ];
    for (const command of commands) {
      const { stdout, stderr } = await sb.cli([...command.split(' '), id]);
      const found = ['\u001b', '\u009b', '\u0007', '\u202e', '\nforged line'].filter((text) =>
        (stdout + stderr).includes(text),
      );
      expect(found, command).toEqual([]);
    }
  });

  const aliases = Array.from(
    { length: 12 },
    (_, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 'x')}]\n`,
  );
  it.each([
    ['gzip of 10 MB', 'bomb', gzipSync(Buffer.alloc(10 * 2 ** 20)), []],
    ['nested YAML aliases', 'bomb', `#cloud-config\n${aliases.join('')}`, []],
    ['a script over 1 MiB', 'bomb', `#!/bin/sh\n${'#'.repeat(2 ** 20)}`, ['--script', '--force']],
    ['an escape for a name', '\u001b[2J', script('x'), []],
    ['a release of 5,000 letters', 'bomb', script('x'), ['--release', 'r'.repeat(5000)]],
  ])('when `publish` refuses %s', async (_, name, input, flags) => {
    const env = { NODE_OPTIONS: '--max-old-space-size=256' };
    const { code, stdout, stderr } = await sb.cli(['publish', name, '-', ...flags], { input, env });
    expect([1, 2]).toContain(code);
    expect(stdout + stderr).not.toContain('\u001b');
  });
});

it('holds the findings of a Region that is added later for one summary', async () => {
  await sb.reconfigure((config) => Object.assign(config, { regions: [] }));
  await sb.sweep();
  await t.publish('far', script('far 2'));
  const id = await sb.ec2.launch({ region: AWAY, userData: script('far 1'), tags: tagged('far') });
  await sb.settle();
  await sb.reconfigure((config) => Object.assign(config, { regions: [AWAY] }));
  await sb.sweep();
  expect((await t.row(id, AWAY)).findings.drift).toMatchObject({ inherited: true, alert: {} });
  expect((await readSweepState(t.table())).addedScopes).toEqual({
    [AWAY]: { startedAt: expect.any(Number), completedAt: expect.any(Number) },
  });
  expect(sb.denials).toEqual([]);
});

it('no rule runs an accepted edit when the instance comes back to it', async () => {
  const tags = { 'userdata-drift:allow': 'run', auto: 'run' };
  const id = await sb.ec2.launch({ userData: script('original'), tags, ...UNDER_A_RULE });
  await sb.settle();
  await sb.guests.allow(script('by-hand'));
  await edit(id, script('by-hand'));
  await sb.cli(['accept', id]);
  await edit(id, script('detour'));
  await edit(id, script('by-hand'));
  await sb.advance(7 * MINUTE);
  expect([await findings(id), t.runs(id)]).toEqual([['user-data not-run accepted'], 0]);
});
