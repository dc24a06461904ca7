import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { MINUTE } from '../../sandbox/index.ts';
import { bootAt, lines, NO_HEADER, SCRIPT_FAILED } from '../core/boot/samples.ts';
import { script } from '../e2e/rows.ts';
import { useSandbox } from '../support/sandbox.ts';
import { runOffline } from './offline.ts';

describe('boot --log', () => {
  const boot = bootAt();
  const failed = lines(
    boot.console({
      inFinal: [boot.print('API_TOKEN=hunter2-abc \x1b]0;title\x07'), boot.warn(SCRIPT_FAILED)],
    }),
  );
  const reply = { InstanceId: 'i-0123456789abcdef0', Output: failed, Timestamp: '2026-03-01T12:01:00+00:00' };
  const json = JSON.stringify(reply, null, 4);
  const judge = (input, ...flags) => runOffline(['boot', '--log', '-', ...flags], input);

  it.each([
    ['text', failed],
    ["the AWS CLI's JSON", json],
    ['JSON from Windows PowerShell', Buffer.from(`\ufeff${json.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['JSON under its command', `$ aws ec2 get-console-output\n${json}\n$ `],
    ['--query Output', JSON.stringify(failed)],
    ['--output yaml', stringify(reply)],
    ["an SDK's reply", JSON.stringify({ $metadata: {}, Output: Buffer.from(failed).toString('base64') })],
    ['a list of one reply', JSON.stringify([reply], null, 2)],
    ["Run Command's reply", JSON.stringify({ CommandId: 'c', StandardOutputContent: failed })],
    ['CloudWatch log events', JSON.stringify({ events: failed.split('\n').map((message) => ({ message })) })],
    ['a JSON value without its quotes', JSON.stringify(failed).slice(1, -1)],
    ['text from a web page', failed.replaceAll(' ', '\u00a0')],
    ['JSON from a web page', json.replaceAll('  ', '\u00a0 ')],
    ['gzip', gzipSync(failed)],
  ])('reads a console saved as %s', (_, input) => {
    const { status, stdout } = judge(input, '--json');
    expect(JSON.parse(stdout)).toMatchObject({ outcome: 'failed', module: 'scripts-user' });
    expect(status).toBe(1);
  });

  it('shows masked lines that cannot control a terminal, and what to do', () => {
    const { stdout } = judge(failed);
    expect(stdout).toContain('  | API_TOKEN=[masked]');
    expect(stdout).toContain('launch a new instance');
    expect(stdout).not.toContain('hunter2');
    expect(stdout).not.toContain('\x1b');
  });

  it('exits 0 for success, and 2 where it cannot tell', () => {
    const inputs = [lines(boot.log()), lines(boot.log({ end: [] })), '{"InstanceId": "i-0123456789abcdef0"}'];
    expect(inputs.map((input) => judge(input).status)).toEqual([0, 2, 2]);
  });

  it('finds no success where a terminal has wrapped or cut the warning', () => {
    const ignored = boot.console({ inInit: [boot.warn(NO_HEADER)] });
    const wrapped = lines(ignored.map((line) => line.match(/.{1,90}/g)));
    const cut = lines(ignored.map((line) => line.slice(0, 90)));
    const outcomes = [wrapped, cut].map((input) => JSON.parse(judge(input, '--json').stdout).outcome);
    expect(outcomes).toEqual(['ignored', 'unknown']);
  });

  it('refuses a reply that was cut short', () => {
    expect(judge(json.slice(0, -60))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Save it again'),
    });
  });
});

describe('boot INSTANCE', () => {
  const sandbox = useSandbox();
  const FAILING = '#!/bin/sh\nDB_PASSWORD=hunter2-abc\nexit 1\n';
  const boot = (...args) => sandbox.cli(['boot', ...args]);
  const reportsOf = async (...args) => (await boot(...args, '--json')).json().instances;
  const hideDeployment = () => sandbox.faults.add({ caller: 'cli', action: 'GetParameters' }, 'deny');
  let good;
  let bad;

  beforeAll(async () => {
    sandbox.paused.add('dispatch');
    good = await sandbox.ec2.launch({ userData: script('a'), tags: { Name: 'web\u202e' } });
    bad = await sandbox.ec2.launch({ userData: FAILING });
    sandbox.boots.set(good, { nitro: false });
    sandbox.boots.set(bad, { output: 'hunter2-abc was refused' });
    await sandbox.advance(6 * MINUTE);
  });

  it('judges consoles with no deployment, on Nitro and off it', async () => {
    hideDeployment();
    expect(await boot(good)).toMatchObject({
      code: 0,
      stderr: '',
      stdout: expect.stringContaining(`${good} (web\\u{202e}) succeeded`),
    });
    const both = await boot(good, bad, '--json');
    expect(both.code).toBe(1);
    expect(both.json().instances[1]).toMatchObject({
      outcome: 'failed',
      from: 'console',
      lines: expect.arrayContaining(['[masked] was refused']),
    });
  });

  it("uses the deployment's verdict after a restart, and without it says how to read the log", async () => {
    await sandbox.ec2.stop(bad);
    await sandbox.advance(MINUTE);
    await sandbox.ec2.start(bad);
    await sandbox.advance(MINUTE);
    expect(await reportsOf(bad)).toMatchObject([{ outcome: 'failed', from: 'deployment', lines: [] }]);

    hideDeployment();
    expect(await boot(bad, '--wait')).toMatchObject({
      code: 2,
      stdout: expect.stringContaining('| userdata-drift boot --log -'),
    });
  });

  it('withholds the lines if the source is sensitive, or might be', async () => {
    await sandbox.sources.createBucket('secret-sources');
    await sandbox.sources.putObject('secret-sources', 'web', FAILING, { metadata: { sensitive: 'true' } });
    const launch = (source) =>
      sandbox.ec2.launch({ userData: FAILING, tags: { 'userdata-drift:desired': source } });
    const ids = [await launch('s3://secret-sources/web'), await launch('s3://secret-sources/missing')];
    await sandbox.advance(MINUTE);
    hideDeployment();
    expect(await reportsOf(...ids)).toMatchObject([
      { outcome: 'failed', lines: [], withheld: expect.stringContaining('marks this user data sensitive') },
      { outcome: 'failed', lines: [], withheld: expect.stringContaining('could not be read') },
    ]);
  });

  it("withholds the lines of an instance that Terraform's code marks sensitive", async () => {
    const id = await sandbox.ec2.launch({ userData: FAILING });
    await sandbox.bind('infra', { [id]: { content: FAILING, sensitive: true } });
    await sandbox.advance(MINUTE);
    sandbox.faults.add({ caller: 'cli', service: 'dynamodb' }, 'deny');
    expect(await reportsOf(id)).toMatchObject([
      { lines: [], withheld: expect.stringContaining('marks this') },
    ]);
    sandbox.faults.add({ caller: 'cli', service: 's3' }, 'deny');
    expect(await reportsOf(id)).toMatchObject([
      { lines: [], withheld: expect.stringContaining('not be read') },
    ]);
  });

  it('waits for the end of a boot, up to its time limit', async () => {
    const slow = await sandbox.ec2.launch({ userData: script('a') });
    sandbox.boots.set(slow, { durationMs: 10 * MINUTE });
    await sandbox.advance(5 * MINUTE);
    expect(await boot(slow, '--wait', '--timeout', '100ms')).toMatchObject({
      code: 2,
      stdout: expect.stringContaining('running'),
    });

    const endBoot = () => sandbox.boots.set(slow, { durationMs: MINUTE });
    const reads = sandbox.faults.add({ caller: 'cli', action: 'GetConsoleOutput' }, { after: endBoot });
    expect((await boot(slow, '--wait', '--timeout', '3s')).code).toBe(0);
    expect(reads.hits).toBe(2);
  });

  it('names a missing right or instance, and exits 2', async () => {
    hideDeployment();
    sandbox.faults.add({ caller: 'cli', action: 'GetConsoleOutput' }, 'deny');
    expect(await boot(good, '--wait')).toMatchObject({
      code: 2,
      stdout: expect.stringContaining('AWS denied ec2:GetConsoleOutput'),
    });
    expect(await boot('i-0123456789abcdef0')).toMatchObject({
      code: 2,
      stdout: expect.stringContaining('Check the id and --region'),
    });
  });
});
