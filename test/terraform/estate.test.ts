import { lstatSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { byAddress, startAccount } from './account.ts';
import { applyEstate, FOLLOW_THE_RELEASE, matrix, SECRETS } from './apply-estate.ts';

const READER = {
  user: 'reader',
  policy: [
    {
      Effect: 'Allow',
      Action: ['ec2:Describe*', 'autoscaling:Describe*', 'cloudtrail:LookupEvents'],
      Resource: '*',
    },
  ],
};

const statuses = (status) => ({
  ...Object.fromEntries(FOLLOW_THE_RELEASE.map((address) => [address, status])),
  'aws_instance.steady': 'in-sync',
});

/** Every path under a folder, with when it was last written. */
const snapshot = (folder) =>
  readdirSync(folder, { recursive: true }).map((path) => [path, lstatSync(join(folder, path)).mtimeMs]);

describe.each(matrix(0))('an unedited estate, with %s and provider %s', (program, provider) => {
  let account;
  let tofu;
  const cli = (command, ...args) =>
    account.cli(tofu, [command, '--terraform', 'envs/prod', '--binary', program, ...args], { as: READER });

  beforeAll(async () => {
    account = await startAccount();
    tofu = await applyEstate(account, program, provider);
    writeFileSync(join(tofu.folder, 'one.tfvars'), 'release = "1"\n');
  });
  afterAll(() => account.stop());

  test('renders the very bytes that were applied, and only reads', async () => {
    const before = snapshot(tofu.root);
    account.world.gateway.calls.length = 0;
    // The later flag wins, whichever kind it is.
    const result = await cli('scan', '--var', 'release=0', '--var-file', 'one.tfvars', '--json');

    const { instances, compared, warnings } = result.json();
    expect(byAddress(instances)).toEqual(statuses('in-sync'));
    expect(instances.filter(({ hashes }) => hashes.desired !== hashes.stored)).toEqual([]);
    expect(byAddress(instances, ({ region }) => region)['aws_instance.abroad']).toBe('eu-west-1');
    expect({ code: result.code, compared, warnings }).toEqual({ code: 0, compared: 14, warnings: [] });
    expect(result.stderr).toContain('Rendering the user data in envs/prod (workspace prod)');

    expect(snapshot(tofu.root)).toEqual(before);
    expect(readdirSync(account.temporary)).toEqual([]);
    expect(
      account.world.gateway.calls.filter(({ action }) => !/^(Describe|Get|Lookup)/.test(action)),
    ).toEqual([]);
  });

  test('finds every instance that the code has left behind, though a new image would replace them', async () => {
    const variables = ['release=2', 'word=battery-staple', 'ami=ami-03cf127a'].flatMap((pair) => [
      '--var',
      pair,
    ]);
    const result = await cli('scan', ...variables, '--diff', '--json');

    const { instances } = result.json();
    expect(byAddress(instances)).toEqual(statuses('outdated'));
    expect(result.code).toBe(1);
    const reports = byAddress(instances, (report) => report);
    expect(reports['aws_instance.web["a"]'].diff).toContain(
      '-echo "a runs release 1"\n+echo "a runs release 2"',
    );
    expect(
      instances
        .filter(({ withheld }) => withheld)
        .map(({ address }) => address)
        .sort(),
    ).toEqual(['aws_instance.database', 'module.worker["x"].aws_instance.gzipped']);
    expect(result.stdout + result.stderr).not.toMatch(SECRETS);

    expect(reports['aws_instance.web["a"]'].advice.code).toBe(
      `TF_WORKSPACE=prod ${program} -chdir=envs/prod apply -var=release=<value> -var=word=<value> -var=ami=<value> -replace='aws_instance.web["a"]'`,
    );
    expect(JSON.stringify(reports['aws_instance.database'].advice)).not.toContain('-replace');
    expect(reports['aws_autoscaling_group.queue'].advice).toEqual({
      text: expect.stringContaining('aws_launch_template.queue ignores changes to its user data'),
      code: expect.stringContaining(
        'start-instance-refresh --region us-east-1 --auto-scaling-group-name queue',
      ),
    });
  });

  test('plan names the instances that an apply leaves behind, by the variables of that plan', async () => {
    const replaced = ['aws_instance.overridden', 'module.worker["x"].aws_instance.gzipped'];
    const plan = join(account.folder, 'plan.json');
    writeFileSync(
      plan,
      await tofu.plan(
        { release: '2' },
        replaced.map((address) => `-replace=${address}`),
      ),
    );
    const result = await cli('plan', plan, '--fail-on', 'outdated', '--json');

    const { changes, notes, codeCompared } = result.json();
    // Provider 5 plans only a hash, so this takes the rendered content.
    expect(changes.find(({ address }) => address === replaced[0]).timing).toBe('once');
    const outdated = notes.filter(({ kind }) => kind === 'outdated').map(({ address }) => address);
    expect(outdated.sort()).toEqual(FOLLOW_THE_RELEASE.filter((address) => !replaced.includes(address)));
    expect({ code: result.code, codeCompared }).toEqual({ code: 1, codeCompared: 'all' });
    expect(result.stdout + result.stderr).not.toMatch(SECRETS);

    // The replaced instance's secret lost its mark in a data source, and no variable holds it.
    const alone = await account.cli(tofu, ['plan', plan]);
    expect(alone.stdout).toContain('The user data is sensitive');
    expect(alone.stdout).not.toMatch(SECRETS);
  });
});
