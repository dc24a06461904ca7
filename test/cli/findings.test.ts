import { beforeAll, expect, it } from 'vitest';
import { MINUTE } from '../../sandbox/index.ts';
import { boothook, script, tagged } from '../e2e/rows.ts';
import { useSandbox } from '../support/sandbox.ts';

const withSecret = (port) => `#!/bin/sh\nDB_PASSWORD=hunter2-${port}\nserve --port ${port}\n`;
const alice = { as: { user: 'alice', sso: 'Platform' } };

const sandbox = useSandbox();
let web;
let edited;

const cli = (line, options) => sandbox.cli(line.split(' '), options);
const idsIn = async (line) =>
  (await cli(`${line} --json`)).json().instances.map(({ instanceId }) => instanceId);

beforeAll(async () => {
  sandbox.paused.add('dispatch');
  await cli('publish web -', { input: withSecret(80) });
  web = (await sandbox.ec2.launchMany(3, { userData: withSecret(80), tags: tagged('web') })).sort();
  edited = await sandbox.ec2.launch({ userData: script('a') });
  await sandbox.sweep();
  await cli('publish web - --release リリース+1 --address module.a["b"].aws_instance.web', {
    input: withSecret(443),
    ...alice,
  });
  await sandbox.ec2.edit(edited, boothook('evil'));
  await sandbox.advance(3 * MINUTE);
});

it('lists findings, by filter, and exits 1', async () => {
  expect(await cli('status')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('4 instances: 1 modified, 3 outdated.'),
  });
  expect(await idsIn('status --release リリース+1')).toEqual(web);
  expect(await idsIn('status --status Modified,failed')).toEqual([edited]);
});

it('shows the three facts, the masked diff and the options', async () => {
  const { stdout } = await cli(`show ${web[0]}`);
  expect(stdout).toMatch(
    /Desired .* from web, release リリース\+1, .* by alice \(SSO, Platform\)\nCode .*\nStored .*\nRan .*\nBoot +succeeded/,
  );
  expect(stdout).toContain('+serve --port 443');
  expect(stdout).toContain(`terraform apply -replace='module.a["b"].aws_instance.web'`);
  expect(stdout).not.toContain('hunter2');
});

it('scans with read rights only, and sees the same drift', async () => {
  const policy = [
    {
      Effect: 'Allow',
      Action: ['ec2:Describe*', 's3:Get*', 's3:List*', 'ssm:Get*', 'cloudtrail:LookupEvents'],
      Resource: '*',
    },
  ];
  expect((await cli('scan --json', { as: { policy } })).json().counts).toEqual({ outdated: 3, unmanaged: 1 });
  expect(await cli('scan', { as: { policy: [] } })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^error: AWS denied ec2:DescribeInstances.*\n$/),
  });
});

it('publishes nothing when the content is current, or has a lint error', async () => {
  expect((await cli('publish web - --json', { input: withSecret(443) })).json().published).toBe(false);
  expect(await cli('publish broken -', { input: `\n${script('a')}` })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--force'),
  });
  expect((await cli('publish broken --rollback')).stderr).toContain('no earlier version');
  expect((await cli('publish broken - --force --json', { input: `\n${script('a')}` })).json().published).toBe(
    true,
  );
});

it("publishes a thin bootstrap's PowerShell script, which has no header", async () => {
  expect(await cli('publish iis - --script', { input: 'Start-Service W3SVC\n' })).toMatchObject({ code: 0 });
});

it.each([
  ['accept', 'Name the instances'],
  ['status --status drifted', 'is not a status'],
  ['show i-0123456789abcdef0', 'knows nothing of'],
  ['snooze --all --for 5', 'takes a duration'],
  ['history --since 01/02/2026', 'takes a duration'],
  ['publish ../web --rollback', 'cannot be a name'],
  ['status --region EU-North-1', 'not deployed in eu-north-1'],
  ['status --region us-east-1,eu-west-1', 'is not a Region'],
  ['status --source wbe', 'No instance has the source "wbe". In use: baseline, web.'],
  ['approve 9f2c41d07be35a6810c4d2e7 --source web', 'cannot narrow an approval'],
  ['accept --status=', 'is not a status'],
  ['scan i-0123456789abcdef0 --tag Role=web', 'not both'],
  ['scan --tag Name=wbe', 'is tagged Name=wbe'],
  ['history i-0123456789abcdef0', 'Nothing is recorded of'],
])('refuses "%s" and names the fix', async (line, message) => {
  expect(await cli(line)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

it('snoozes in bulk, and alerts again afterwards', async () => {
  expect((await cli('snooze --source web --for 1h --json')).json().snoozed).toEqual(web);
  expect((await cli('status --source web')).code).toBe(0);
  await sandbox.advance(61 * MINUTE);
  await sandbox.sweep();
  expect((await cli('status --source web')).code).toBe(1);
});

it('accepts in bulk, but a critical finding only by name, and records who did', async () => {
  expect((await cli('accept --all --json', alice)).json()).toMatchObject({
    accepted: web,
    skipped: [{ instanceId: edited }],
  });
  await cli(`accept ${edited}`, alice);
  expect((await cli('status')).code).toBe(0);
  const { entries } = (await cli('history --since 5m --json')).json();
  expect(entries.filter(({ type, actor }) => type === 'decision' && actor.includes('alice'))).toHaveLength(4);
});

it('finds a thin bootstrap that is in sync by the name of its script', async () => {
  await sandbox.publish('api', script('api'));
  const id = await sandbox.ec2.launch({
    userData: script('loader'),
    tags: { 'userdata-drift:script': 'api' },
  });
  await sandbox.settle();
  expect(await idsIn('status --source api --status in-sync')).toEqual([id]);
});

it('rolls back to the previous content', async () => {
  await cli('publish web --rollback');
  await sandbox.settle();
  expect(await idsIn('status --source web --status in-sync')).toEqual(web);
});
