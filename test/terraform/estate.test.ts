import { execFileSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { byAddress, startAccount } from './account.ts';
import { workspace } from './tofu.ts';

const FOLLOW_THE_RELEASE = [
  'aws_autoscaling_group.queue',
  'aws_instance.abroad',
  'aws_instance.database',
  'aws_instance.json[0]',
  'aws_instance.overridden',
  'aws_instance.templated',
  'aws_instance.web["a"]',
  'aws_instance.web["b \\"c\\""]',
  'aws_spot_instance_request.batch',
  'module.downloaded.aws_instance.this',
  'module.worker["x"].aws_instance.counted[0]',
  'module.worker["x"].aws_instance.counted[1]',
  'module.worker["x"].aws_instance.gzipped',
];
const SECRETS = /correct-horse|battery-staple|zq7/;

const statuses = (status) => ({
  ...Object.fromEntries(FOLLOW_THE_RELEASE.map((address) => [address, status])),
  'aws_instance.steady': 'in-sync',
});

/** Every path under a folder, with when it was last written. */
const snapshot = (folder) =>
  readdirSync(folder, { recursive: true }).map((path) => [path, lstatSync(join(folder, path)).mtimeMs]);

describe.each([
  ['tofu', '6'],
  ['tofu', '5'],
  ['terraform', '6'],
  ['terraform', '5'],
])('an unedited estate, with %s and provider %s', (program, provider) => {
  let account;
  let tofu;
  const cli = (command, ...args) =>
    account.cli(tofu, [command, '--terraform', 'envs/prod', '--binary', program, ...args]);

  beforeAll(async () => {
    account = await startAccount();
    tofu = workspace(account, 'test/terraform/estate', 'envs/prod', { program, provider });
    const downloaded = join(tofu.root, 'downloaded');
    const git =
      'git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm module';
    execFileSync('sh', ['-c', git], { cwd: downloaded });
    const main = join(tofu.folder, 'main.tf');
    writeFileSync(main, readFileSync(main, 'utf8').replace('DOWNLOADED', downloaded));
    writeFileSync(join(tofu.folder, 'one.tfvars'), 'release = "1"\n');
    await tofu.run(['get']);
    await tofu.run(['workspace', 'new', 'prod']);
    await tofu.apply({ release: '1' });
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
      `TF_WORKSPACE=prod ${program} -chdir=envs/prod apply -var=release=... -var=word=... -var=ami=... -replace='aws_instance.web["a"]'`,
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

    const { notes, codeCompared } = result.json();
    const outdated = notes.filter(({ kind }) => kind === 'outdated').map(({ address }) => address);
    expect(outdated.sort()).toEqual(FOLLOW_THE_RELEASE.filter((address) => !replaced.includes(address)));
    expect({ code: result.code, codeCompared }).toEqual({ code: 1, codeCompared: 'all' });
    expect(result.stdout + result.stderr).not.toMatch(SECRETS);
  });
});
