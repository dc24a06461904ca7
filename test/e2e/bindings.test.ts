// Instances that `publish --terraform` has bound by id, where bindings meet edits, decisions, rules and groups.
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { hasOpenCriticalEdit } from '../../core/model/row.ts';
import { DAY } from '../../core/model/time.ts';
import { MINUTE, SLACK, SLACK_CONFIG, textOf } from '../../sandbox/index.ts';
import { remedyHelpers, script } from '../support/remedies.ts';
import { PROFILE } from '../support/rules.ts';
import { useSandbox } from '../support/sandbox.ts';
import { boothook, tagged } from './rows.ts';

const AWAY = 'eu-west-1';
const rule = { tags: {}, instanceProfiles: ['web'], remedy: 'run', delayMinutes: 0 };
const sb = useSandbox({
  config: {
    mode: 'remediate',
    regions: [AWAY],
    grace: { instanceMinutes: 0, groupMinutes: 0 },
    slack: { ...SLACK_CONFIG, securityChannel: SLACK.securityChannel },
    notify: { eventBus: 'default' },
    rollout: { bakeMinutes: 0.5, betweenWavesMinutes: 0 },
    autoRemediate: [
      { ...rule, name: 'anything', sources: ['*', 'terraform*'] },
      { ...rule, name: 'named', sources: ['terraform:ruled/default'] },
    ],
  },
});
const t = remedyHelpers(sb);
beforeAll(() => sb.sweep());

const ALLOWED = { 'userdata-drift:allow': 'restart' };
const about = (word, channel?) => sb.slack.posts(channel).filter((message) => textOf(message).includes(word));
const sourceOf = async (id) => (await t.row(id)).knowledge.userData.desired.source;
const isCritical = async (id) => hasOpenCriticalEdit(await t.row(id));
const summaries = async (id) => (await t.history(id)).map(({ summary }) => summary).join('\n');
const writes = () =>
  sb.calls.filter(({ caller, action }) => caller === 'test' && /^(Put|Delete)Object$/.test(action));
const toSet = (name) => ({
  caller: 'test',
  action: 'PutObject',
  when: ({ params }) => params.Key.endsWith(name),
});

async function launch(name, options = {}) {
  const id = await sb.ec2.launch({ userData: script(name), ...options });
  await sb.settle();
  return id;
}

async function bind(...args) {
  const result = await sb.bind(...args);
  await sb.advance(MINUTE);
  return result;
}

/** An instance that is in sync with the folder of its name. */
async function bound(name, options?) {
  const id = await launch(name, options);
  await bind(name, { [id]: script(name) });
  return id;
}

async function edit(id, content) {
  await sb.ec2.edit(id, content, { as: { user: 'bob' } });
  await sb.advance(2 * MINUTE);
}

async function accept(id, ...flags) {
  expect(await sb.cli(['accept', id, ...flags])).toMatchObject({ code: 0 });
  await sb.advance(MINUTE);
}

describe('publishing', () => {
  it('makes one release and one message of hosts that changed together, in any Region, with no right to the table', async () => {
    const [a, b, same] = [await launch('a'), await launch('b', { region: AWAY }), await launch('same')];
    const [home] = sb.stacks;
    const policy = home
      .all('IAM::ManagedPolicy')
      .find(({ Ref }) => Ref === home.outputs().PublisherPolicyArn);
    const as = { user: 'ci', policy: policy.PolicyDocument.Statement };
    const wishes = {
      [a]: script('a2'),
      [b]: { content: script('b2'), region: AWAY },
      [same]: script('same'),
    };

    const first = await bind('envs/prod', wishes, { as, workspace: 'blue' });
    expect(first).toMatchObject({ source: 'terraform:envs/prod/blue', written: true, changed: [a, b, same] });
    expect([await t.status(a), (await t.row(b, AWAY)).assessment.status]).toEqual(['outdated', 'outdated']);
    expect((await t.row(same)).assessment.reason).toBe('The desired version is stored and has run.');
    const messages = about(first.release).map(textOf);
    expect(messages).toEqual([expect.stringContaining('outdated on 2 instances')]);
    expect(messages[0]).toContain('Folder `envs/prod`\nWorkspace `blue`');
    expect(await t.history(a)).toContainEqual(
      expect.objectContaining({ summary: `Bound to ${await sourceOf(a)}.`, actor: 'ci (IAM user)' }),
    );

    const [written, items] = [writes().length, await sb.items()];
    const elsewhere = { as, workspace: 'blue', release: 'build-2', applyCommand: 'tofu apply' };
    expect(await sb.bind('envs/prod', wishes, elsewhere)).toMatchObject({ written: false, changed: [] });
    expect([writes().length, await sb.items()]).toEqual([written, items]);

    const second = await bind('envs/prod', { ...wishes, [same]: script('same2') }, elsewhere);
    expect(second).toMatchObject({ changed: [same], release: 'build-2' });
    expect([about(first.release).length, about('build-2').length]).toEqual([1, 1]);
    expect(sb.denials).toEqual([]);
    await sb.ec2.terminate([a, same]);
    await sb.ec2.terminate(b);
    await bind('envs/prod', {}, elsewhere);
  });

  it('reaches an instance that has no row yet, and the sweep catches a lost event at no cost afterwards', async () => {
    sb.events.setFate('drop');
    const id = await launch('unseen');
    sb.events.setFate('deliver');
    await bind('unseen', { [id]: script('unseen') });
    expect(await t.status(id)).toBe('in-sync');

    sb.events.setFate('drop');
    await bind('unseen', { [id]: script('unseen2') });
    await sb.advance(6 * MINUTE);
    await sb.sweep();
    expect(await t.status(id)).toBe('outdated');

    const since = sb.calls.length;
    await sb.sweep();
    const actions = sb.calls
      .slice(since)
      .filter(({ caller }) => caller === 'sweep')
      .map(({ action }) => action);
    expect(
      actions.filter((action) => /GetObject|TransactWrite|DescribeInstanceAttribute/.test(action)),
    ).toEqual([]);
  });

  it('changes nothing if it dies before its one write, and knows its own write when the answer is lost', async () => {
    const id = await bound('dies');
    const fault = sb.faults.add(toSet('dies/default'), 'deny');
    await expect(sb.bind('dies', { [id]: script('dies2') })).rejects.toThrow();
    fault.remove();
    await sb.sweep();
    expect(await t.status(id)).toBe('in-sync');
    sb.faults.add(toSet('dies/default'), 'lose-response', { times: 1 });
    expect(await bind('dies', { [id]: script('dies2') })).toMatchObject({ changed: [id] });
    expect(await t.status(id)).toBe('outdated');
  });

  it('loses neither of two runs on one state', async () => {
    const id = await bound('twice');
    const before = () => sb.bind('twice', { [id]: script('first') });
    sb.faults.add(toSet('twice/default'), { before }, { times: 1 });
    await bind('twice', { [id]: script('second') });
    expect((await t.row(id)).knowledge.userData.desired.version).toBe('3');
    await edit(id, script('second'));
    expect(await t.status(id)).toBe('not-run');
  });

  it('follows a launch template, and says why the code gives no user data', async () => {
    const templateId = await sb.groups.createTemplate('bound', script('lt'));
    const [follower, stamped] = [await launch('lt'), await launch('stamped')];
    const latest = { [follower]: { wanted: { templateId, version: '$Latest', sensitive: false } } };
    await bind('odd', { ...latest, [stamped]: { wanted: { problem: 'It calls timestamp().' } } });
    expect([await t.status(follower), await t.status(stamped)]).toEqual(['in-sync', 'unknown']);
    expect((await t.row(stamped)).assessment.reason).toContain('It calls timestamp().');

    await sb.groups.addVersion(templateId, script('lt2'));
    await bind('odd', latest);
    await sb.sweep();
    expect([await t.status(follower), await t.status(stamped)]).toEqual(['outdated', 'unknown']);
    await accept(stamped);
    expect([await t.status(stamped), await sourceOf(stamped)]).toEqual(['in-sync', 'baseline']);
  });
});

describe('another state', () => {
  it('takes an instance only by force, and a takeover that dies halfway holds', async () => {
    const id = await bound('old');
    const wishes = { [id]: script('new') };
    await expect(sb.bind('new', wishes)).rejects.toThrow(/terraform:old\/default.*--force/);

    const fault = sb.faults.add({ caller: 'test', action: 'DeleteObject' }, 'deny');
    await expect(sb.bind('new', wishes, { force: true })).rejects.toThrow();
    fault.remove();
    await sb.advance(MINUTE);
    expect(await sourceOf(id)).toMatch(/^terraform:new\//);
    expect(await summaries(id)).toMatch(/Bound to terraform:new.*in place of terraform:old/);
    await expect(sb.bind('old', { [id]: script('old') })).rejects.toThrow(/--force/);

    await bind('new', {});
    expect(await t.status(id)).toBe('unknown');
  });

  it('that claims it at the same moment withdraws', async () => {
    const id = await launch('raced');
    const before = () => sb.bind('winner', { [id]: script('raced') });
    sb.faults.add(toSet('loser/default'), { before }, { times: 1 });
    await expect(sb.bind('loser', { [id]: script('other') })).rejects.toThrow(/terraform:winner/);
    await sb.advance(MINUTE);
    expect([await t.status(id), await sourceOf(id)]).toEqual(['in-sync', expect.stringContaining('winner')]);
  });

  it('that dies before it can withdraw leaves the instance unknown, until one of them insists', async () => {
    const id = await launch('torn');
    const before = () => sb.bind('left', { [id]: script('torn') });
    sb.faults.add(toSet('right/default'), { before }, { times: 1 });
    const fault = sb.faults.add({ caller: 'test', action: 'DeleteObject' }, 'deny');
    await expect(sb.bind('right', { [id]: script('other') })).rejects.toThrow();
    fault.remove();
    await sb.advance(MINUTE);
    await sb.sweep();
    expect((await t.row(id)).assessment.reason).toContain('Two Terraform states');
    await bind('left', { [id]: script('torn') }, { force: true });
    expect(await t.status(id)).toBe('in-sync');
  });

  it('in a folder of the same name gets a name of its own', async () => {
    const [, id] = [await bound('twin'), await launch('twin')];
    const { source } = await bind('twin', { [id]: script('twin') }, { state: 'another lineage' });
    expect(source).toMatch(/^terraform:twin\/default-\w{8}$/);
  });
});

describe('losing a source', () => {
  it('is quiet on termination, and otherwise unknown until accepted', async () => {
    const [live, gone] = [await launch('dropped'), await launch('dropped')];
    await bind('dropped', { [live]: script('dropped2'), [gone]: script('dropped') });
    await sb.ec2.terminate(gone);
    expect(await bind('dropped', {})).toMatchObject({ dropped: [live, gone] });
    await sb.sweep();
    await sb.sweep();
    await sb.advance(MINUTE);
    expect([about('has let it go').map(textOf).join().includes(live), about(gone)]).toEqual([true, []]);
    expect((await sb.cli(['show', live])).stdout).not.toContain('-replace');
    await accept(live);
    expect([await t.status(live), await sourceOf(live)]).toEqual(['in-sync', 'baseline']);
  });

  it('is not what a failed read means, and instances that were never bound are not concerned', async () => {
    const [id, plain] = [await bound('unread'), await launch('plain')];
    const fault = sb.faults.add({ service: 's3', action: 'ListObjectsV2' }, 'deny');
    await sb.sweep();
    fault.remove();
    expect([await t.status(id), await t.status(plain)]).toEqual(['unknown', 'in-sync']);
    expect((await t.row(id)).knowledge.userData.sourceLost).toBeUndefined();
    await sb.sweep();
    expect(await t.status(id)).toBe('in-sync');
  });

  it("a tag and a group's template win, and removing the tag falls back only once accepted", async () => {
    await t.publish('by-tag', script('by-tag'));
    const id = await launch('by-tag', { tags: tagged('by-tag') });
    const templateId = await sb.groups.createTemplate('member', script('member'));
    const [member] = await sb.groups.create('member', { templateId, size: 1 });
    await bind('outranked', { [id]: script('code'), [member]: script('code') });
    expect([await sourceOf(id), await sourceOf(member)]).toEqual(['by-tag', 'group:member']);
    expect((await sb.cli(['status', '--json'])).json().unfollowed).toEqual(['terraform:outranked/default']);

    await sb.ec2.tag(id, { 'userdata-drift:desired': null });
    await sb.advance(MINUTE);
    expect(await t.status(id)).toBe('unknown');
    await accept(id);
    expect([await t.status(id), await sourceOf(id)]).toEqual([
      'outdated',
      expect.stringContaining('outranked'),
    ]);
  });
});

describe('an edit', () => {
  it('closes when the apply that made it publishes, even past a version that we never saw', async () => {
    const id = await bound('applied');
    await edit(id, boothook('applied'));
    expect(await isCritical(id)).toBe(true);
    await sb.bind('applied', { [id]: boothook('applied') });
    await bind('applied', { [id]: script('applied3') });
    expect([await isCritical(id), await t.status(id)]).toEqual([false, 'outdated']);
  });

  it.each([
    ['another state', (id, content) => bind('accomplice', { [id]: content }, { force: true })],
    [
      'another address',
      (id, content, name) => bind(name, { [id]: { content, address: 'aws_instance.moved' } }),
    ],
    [
      'its own state anew',
      (id, content, name) => sb.bind(name, {}).then(() => bind(name, { [id]: content })),
    ],
  ])('stays critical when it is bound to its own content by %s', async (how, rebind) => {
    const name = how.replaceAll(' ', '-');
    const id = await bound(name);
    await edit(id, boothook(name));
    await rebind(id, boothook(name), name);
    const { desired, problem } = (await t.row(id)).knowledge.userData;
    expect([desired.hash, problem]).toEqual([(await t.row(id)).knowledge.stored.hash, undefined]);
    expect([await isCritical(id), about(id, SLACK.securityChannel).length]).toEqual([true, 1]);
  });

  it('on a baseline is not made wanted by a first binding', async () => {
    const id = await launch('first');
    await edit(id, script('by-hand'));
    await bind('first', { [id]: script('by-hand') });
    expect(await t.status(id)).toBe('modified');
  });
});

describe('decisions and remedies', () => {
  it("an Accept and a snooze outlast other hosts' releases and repackaging, and an Accept ends with a new version", async () => {
    const [accepted, snoozed, other] = [await launch('q1'), await launch('q2'), await launch('q3')];
    const wishes = { [accepted]: script('q1b'), [snoozed]: script('q2b'), [other]: script('q3') };
    await bind('quiet', wishes);
    await accept(accepted);
    await sb.cli(['snooze', snoozed, '--for', '2h']);
    const quiet = () =>
      Promise.all([accepted, snoozed].map(async (id) => (await t.row(id)).findings.drift.quiet));
    await bind('quiet', { ...wishes, [accepted]: gzipSync(script('q1b')), [other]: script('q3b') });
    expect(await quiet()).toEqual(['accepted', 'snoozed']);
    await bind('quiet', { ...wishes, [accepted]: script('q1c'), [snoozed]: script('q2c') });
    expect(await quiet()).toEqual([undefined, 'snoozed']);
  });

  it('a rule acts only on a state that it names, and only with the allow tag', async () => {
    const ruled = { attributes: PROFILE, tags: ALLOWED };
    const [named, untagged, starred] = [
      await launch('r1', ruled),
      await launch('r2', { attributes: PROFILE }),
      await launch('r3', ruled),
    ];
    const next = script('ruled');
    await sb.guests.allow(next);
    await bind('ruled', { [named]: next, [untagged]: next });
    await bind('ruled-not', { [starred]: next });
    await t.until(async () => (await t.status(named)) === 'patched');
    await sb.advance(3 * MINUTE);
    expect([named, untagged, starred].map(t.runs)).toEqual([1, 0, 0]);
  });

  it('a rule for `*` does not run what a state left stored when it let the instance go', async () => {
    const id = await bound('left-stored', { attributes: PROFILE, tags: ALLOWED });
    await sb.guests.allow(script('stored'));
    await bind('left-stored', { [id]: script('stored') });
    await edit(id, script('stored'));
    await bind('left-stored', {});
    await accept(id);
    await sb.advance(3 * MINUTE);
    expect([await sourceOf(id), await t.status(id), t.runs(id)]).toEqual(['baseline', 'not-run', 0]);
  });

  it('`approve` straight after publishing waits for the new version, and runs that', async () => {
    const id = await bound('eager', { tags: ALLOWED });
    await sb.guests.allow(script('eager2'));
    await sb.bind('eager', { [id]: script('eager2') });
    const listed = Promise.withResolvers();
    sb.faults.add({ caller: 'cli', action: 'GetObject' }, { after: listed.resolve }, { times: 1 });
    const approving = t.approve(id, 'run');
    await listed.promise;
    await sb.settle();
    await t.finish(await approving);
    expect([t.runs(id), await t.status(id)]).toEqual([1, 'patched']);
  });

  it('advice names the folder and workspace, and never replaces under prevent_destroy', async () => {
    const [web, db] = [await launch('web'), await launch('db')];
    const { release } = await bind(
      'advised',
      {
        [web]: { content: script('web2'), address: 'aws_instance.web["a"]' },
        [db]: { content: script('db2'), address: 'aws_instance.db', preventsDestroy: true },
      },
      { workspace: 'blue' },
    );
    const command = `TF_WORKSPACE=blue terraform -chdir=advised apply -replace='aws_instance.web["a"]'`;
    const message = textOf(about(release)[0]);
    expect([message.includes(command), message.match(/-replace/g).length]).toEqual([true, 1]);
    expect(message).toContain('aws_instance.db has prevent_destroy');
    const { stdout } = await sb.cli(['show', db]);
    expect(stdout).toContain('aws_instance.db, in advised, workspace blue');
    expect(stdout).not.toContain('-replace');
  });

  it('a state answers to its name in filters, and keeps it when its folder moves, which advice follows', async () => {
    const id = await launch('moved');
    const wishes = { [id]: script('moved2') };
    const options = { state: 'moved', isInRepository: true };
    const { source } = await bind('before', wishes, options);
    expect(await bind('after', wishes, options)).toMatchObject({ source, written: true, changed: [] });
    expect((await sb.cli(['show', id])).stdout).toContain('terraform -chdir=after apply -replace');
    const { snoozed } = (await sb.cli(['snooze', '--source', source, '--for', '1h', '--json'])).json();
    expect(snoozed).toEqual([id]);
  });
});

describe('what Terraform marks sensitive', () => {
  // No mask would take it for a secret.
  const SECRET = 'marmalade';
  const withSecret = (word) => script(`${SECRET}-${word}`);

  async function expectWithheld(id) {
    const { stdout } = await sb.cli(['show', id]);
    const latest = textOf(about(id).at(-1));
    for (const text of [stdout, latest]) expect(text).toContain('Terraform marks this user data sensitive');
    expect([stdout, JSON.stringify(sb.slack.posts()), await sb.traces()].join()).not.toContain(SECRET);
  }

  it('stays out of diffs, of an edit too, whatever the instance follows later', async () => {
    const id = await launch(`${SECRET}-1`);
    await bind('secret', { [id]: { content: withSecret(2), sensitive: true } });
    await expectWithheld(id);
    await bind('public', { [id]: script('public') }, { force: true });
    await t.publish('public', script('public2'));
    await sb.ec2.tag(id, tagged('public'));
    await bind('public', {});
    await edit(id, script('edited'));
    await expectWithheld(id);
  });

  it('stays out where an earlier version of a tag was sensitive, or where a tag or a group wins', async () => {
    await sb.publish('once-secret', withSecret(3), { metadata: { sensitive: 'true' } });
    await t.publish('once-secret', script('clean'));
    const late = await launch(`${SECRET}-3`, { tags: tagged('once-secret') });
    await sb.advance(MINUTE);
    await expectWithheld(late);
    const compared = await sb.cli(['scan', late, '--desired', '-', '--diff'], { input: script('any') });
    expect(compared.stdout).toContain('Terraform marks this user data sensitive');
    expect(compared.stdout).not.toContain(SECRET);

    await t.publish('tag-wins', withSecret(4));
    const byTag = await launch(`${SECRET}-4`, { tags: tagged('tag-wins') });
    const templateId = await sb.groups.createTemplate('secret', withSecret(4));
    const [member] = await sb.groups.create('secret', { templateId, version: '$Latest', size: 1 });
    await sb.settle();
    await bind(
      'mixed',
      { [byTag]: { content: withSecret(4), sensitive: true } },
      { sensitiveGroups: ['secret'] },
    );
    await sb.groups.addVersion(templateId, withSecret(5));
    await t.publish('tag-wins', withSecret(5));
    await sb.advance(MINUTE);
    await expectWithheld(byTag);
    await expectWithheld(member);

    // The code drops the secret, which the member still stores. A scan has no row to remember that.
    await bind('mixed', { [byTag]: withSecret(4) }, { groups: ['secret'] });
    const { instances } = (await sb.cli(['scan', member, '--diff', '--json'])).json();
    expect(instances).toMatchObject([{ status: 'outdated', withheld: 'sensitive' }]);
  });

  it('leaves the message of an edit that closes as it becomes sensitive', async () => {
    const id = await bound('turned');
    await edit(id, script('quince'));
    expect(textOf(about(id)[0])).toContain('quince');
    await bind('turned', { [id]: { content: script('quince'), sensitive: true } });
    expect(about(id).map(textOf).join()).not.toContain('quince');
  });

  it('stays out of lint errors and refusals', async () => {
    const ids = [await launch('l1', { tags: ALLOWED }), await launch('l2', { tags: ALLOWED })];
    const flawed = (word) =>
      `#cloud-config\nruncmd: []\nwrite_files:\n  - path: /${word}\n    encoding: ${word}\n    content: "\${${word}}"\n ${word}: [\n`;
    await bind('flawed', {
      [ids[0]]: { content: flawed(SECRET), sensitive: true },
      [ids[1]]: { content: `#cloud-config\n${SECRET}: 1\nruncmd: [ls]\n`, sensitive: true },
    });
    const outputs = [await sb.cli(['approve', ...ids, '--dry-run']), await sb.cli(['doctor'])];
    for (const { stdout, stderr } of outputs) {
      expect(stdout + stderr).toContain('Terraform marks this user data sensitive');
      expect(stdout + stderr).not.toContain(SECRET);
    }
    await expectWithheld(ids[1]);
  });
});

it('says what was compared, and what nothing follows', async () => {
  await t.publish('typo', script('typo'));
  await sb.sweep();
  const { instances, compared, unfollowed } = (await sb.cli(['status', '--json'])).json();
  expect(unfollowed).toEqual(['by-tag', 'typo', 'terraform:mixed/default']);
  expect(compared).toBeLessThan(instances.length);
  const coverage = `Compared with code: ${compared} of ${instances.length} instances.`;
  const named = `followed by no instance: ${unfollowed.join(', ')}.`;
  expect((await sb.cli(['status'])).stdout).toContain(named);

  const { stdout } = await sb.cli(['doctor']);
  await sb.advance(DAY);
  await sb.sweep();
  for (const text of [stdout, textOf(about('The daily digest').at(-1))]) {
    expect(text).toContain(coverage);
    expect(text).toContain(named);
  }
});
