import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { WITHHELD } from '../../core/checks/sensitive.ts';
import { MINUTE, SLACK_CONFIG, startSandbox, textOf } from '../../sandbox/index.ts';
import { applyEstate, matrix, SECRETS } from './apply-estate.ts';

describe.each(matrix(1))('publishing an unedited estate, with %s and provider %s', (program, provider) => {
  let sandbox;
  let tofu;
  /** The ids of the bound instances in the watched Region, by address. */
  let ids;

  /** As a pipeline that has the publisher policy and no other right. */
  function publish(args: string[], { cwd = tofu.root, folder = 'envs/prod', env = {} } = {}) {
    const [home] = sandbox.stacks;
    const { PolicyDocument } = home
      .all('IAM::ManagedPolicy')
      .find(({ Ref }) => Ref === home.outputs().PublisherPolicyArn);
    return sandbox.cli(['publish', '--terraform', folder, '--binary', program, ...args], {
      as: { user: 'pipeline', policy: PolicyDocument.Statement },
      cwd,
      env: { ...tofu.env, ...env },
    });
  }

  /** The addresses of each status, once the events have been handled and the grace period is over. */
  async function addressesByStatus() {
    await sandbox.advance(10 * MINUTE);
    const { instances } = (await sandbox.cli(['status', '--json'])).json();
    const reportOf = (address) => instances.find(({ instanceId }) => instanceId === ids[address]);
    return Object.groupBy(Object.keys(ids), (address) => {
      const { status, compared } = reportOf(address);
      return compared ? status : `${status}, not compared`;
    });
  }

  const writes = () =>
    sandbox.calls.filter(({ caller, action }) => caller === 'cli' && /^(Put|Delete)/.test(action));

  beforeAll(async () => {
    sandbox = await startSandbox({ config: { slack: SLACK_CONFIG }, transitionMs: 0, live: true });
    tofu = await applyEstate(sandbox, program, provider);
    await sandbox.sweep();
  });
  afterAll(() => sandbox.stop());

  test('binds every instance to the bytes that were applied, and says what will not be followed', async () => {
    const result = await publish(['--var', 'release=1', '--json']);

    const { name, published, instances, warnings } = result.json();
    expect({ code: result.code, name, published }).toEqual({
      code: 0,
      name: 'terraform:envs/prod/prod',
      published: true,
    });
    expect(warnings.toSorted()).toEqual([
      expect.stringMatching(/^aws_autoscaling_group.queue: .*aws_launch_template.queue ignores changes/),
      expect.stringMatching(/^aws_instance.abroad: It is in eu-west-1, which the deployment does not watch/),
    ]);
    const watched = instances.filter(({ address }) => address !== 'aws_instance.abroad');
    ids = Object.fromEntries(watched.map(({ address, instanceId }) => [address, instanceId]));
    expect(watched).toHaveLength(12);
    expect(await addressesByStatus()).toEqual({ 'in-sync': Object.keys(ids) });
  });

  test('publishing again, from another checkout, writes nothing', async () => {
    const checkout = join(sandbox.folder, 'checkout');
    cpSync(tofu.root, checkout, { recursive: true });
    sandbox.calls.length = 0;
    const result = await publish(['--var', 'release=1'], { cwd: join(checkout, 'envs/prod'), folder: '.' });

    expect(result).toMatchObject({
      code: 0,
      stdout: 'terraform:envs/prod/prod is up to date, for 13 instances. Nothing was published.\n',
    });
    expect(writes()).toEqual([]);
  });

  test('a change to the code is one message, with advice that fits and no sensitive value', async () => {
    const postsBefore = sandbox.slack.posts().length;
    const result = await publish(['--var', 'release=2', '--var', 'word=battery-staple']);
    expect(result.stdout).toMatch(/: 12 of 13 instances changed, in release \S+/);
    expect(writes()).not.toEqual([]);

    expect(await addressesByStatus()).toEqual({
      'in-sync': ['aws_instance.steady'],
      outdated: Object.keys(ids).filter((address) => address !== 'aws_instance.steady'),
    });
    const posts = sandbox.slack.posts().slice(postsBefore);
    expect(posts.filter(({ thread_ts }) => !thread_ts).map(textOf)).toHaveLength(1);

    const show = async (address) => (await sandbox.cli(['show', ids[address]])).stdout;
    const web = await show('aws_instance.web["a"]');
    expect(web).toContain('+echo "a runs release 2"');
    expect(web).toContain(`TF_WORKSPACE=prod ${program} -chdir=envs/prod apply -var=release=<value>`);
    const database = await show('aws_instance.database');
    expect(database).not.toContain('-replace');
    const gzipped = await show('module.worker["x"].aws_instance.gzipped');
    await sandbox.publish('spare', '#!/bin/sh\n');
    const scanned = await sandbox.cli(['scan', '--diff']);
    expect(scanned.stdout).toContain('+echo "a runs release 2"');
    expect(scanned.stdout).toContain('Published, but followed by no instance: spare.');
    const said = [result.stdout, result.stderr, database, gzipped, scanned.stdout, ...posts.map(textOf)];
    expect(said.join('\n')).not.toMatch(SECRETS);
  });

  test('a lint error in new user data publishes nothing, and is not quoted if the content was ever sensitive', async () => {
    const override = join(tofu.folder, 'z_override.tf');
    const broken = (name) => `resource "aws_instance" "${name}" { user_data = "\\n#!/bin/sh\\n" }\n`;
    writeFileSync(override, broken('database') + broken('steady'));
    onTestFinished(() => rmSync(override));
    sandbox.calls.length = 0;
    const result = await publish(['--var', 'release=2', '--var', 'word=battery-staple', '--json']);

    expect(result.code).toBe(1);
    const errors = result.json().problems.filter(({ severity }) => severity === 'error');
    expect(errors.map(({ addresses, message }) => [addresses, message === WITHHELD]).sort()).toEqual([
      [['aws_instance.database'], true],
      [['aws_instance.steady'], false],
    ]);
    expect(writes()).toEqual([]);
  });

  test("another workspace's state takes the instances over only with --force", async () => {
    const states = join(tofu.folder, 'terraform.tfstate.d');
    cpSync(join(states, 'prod'), join(states, 'copy'), { recursive: true });
    const options = { env: { TF_WORKSPACE: 'copy' } };
    sandbox.calls.length = 0;
    const refused = await publish(['--var', 'release=2'], options);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(/envs\/prod\/prod.*--force/s) });
    expect(writes()).toEqual([]);

    // This also has a tainted instance, which cannot be rendered.
    await tofu.run(['workspace', 'select', 'copy']);
    await tofu.run(['taint', 'aws_instance.overridden']);
    const forced = await publish(['--var', 'release=2', '--force', '--json']);
    expect(forced.json().takenOver).toHaveLength(13);
    expect(forced).toMatchObject({ code: 2, stderr: expect.stringContaining('overridden: It is tainted') });
    expect((await addressesByStatus())['unknown, not compared']).toEqual(['aws_instance.overridden']);
  });
});
