// What the report says of decisions and secrets that reached the table by less usual ways.
import { beforeAll, describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SLACK, SLACK_CONFIG, textOf } from '../../sandbox/index.ts';
import { alertHelpers, GRACE } from '../support/alerts.ts';
import { partOf } from '../support/report.ts';
import { useSandbox } from '../support/sandbox.ts';
import { readRecording } from '../upgrade/recording.ts';
import { restore } from '../upgrade/restore.ts';

describe('on a table that 0.1.0 wrote', () => {
  const recording = readRecording();
  const sb = useSandbox({ config: recording.deployment.config, startAt: recording.deployment.recordedAt });
  beforeAll(() => restore(sb, recording));

  const idOf = (name: string) => recording.instances.find(({ tags }) => tags.Name === name).id;
  const alertAbout = (name: string) =>
    sb.slack.posts().findLast((message) => textOf(message).includes(idOf(name)));

  test('its decisions are exceptions, with nothing made up for what it did not record', async () => {
    const { stdout: page } = await sb.cli(['report']);
    const exceptions = partOf(page, 'exceptions');
    expect(exceptions).toMatch(
      new RegExp(`${idOf('accepted')} \\d+ modified accepted arn:\\S+ [\\d :-]+ none given`),
    );
    expect(exceptions).toMatch(
      new RegExp(`${idOf('snoozed')} \\d+ outdated snoozed until [\\d :-]+ arn:\\S+ not recorded none given`),
    );
    expect(partOf(page, 'trend')).toContain('older release');
    expect(page).not.toContain('GUEST_ROOT');
  });

  test('its Accept and Snooze buttons, which have no field for a reason, still decide', async () => {
    await sb.slack.click(alertAbout('open'), 'Accept', SLACK.approver);
    await sb.slack.click(alertAbout('thin'), /^Snooze/, SLACK.secondApprover);
    await sb.advance(MINUTE);
    const exceptions = partOf((await sb.cli(['report'])).stdout, 'exceptions');
    expect(exceptions).toMatch(
      new RegExp(`${idOf('open')} \\d+ outdated accepted alice \\S+ [\\d :-]+ none given`),
    );
    expect(exceptions).toMatch(
      new RegExp(`${idOf('thin')} \\d+ outdated snoozed until [\\d :-]+ bob \\S+ [\\d :-]+ none given`),
    );
  });
});

describe('on a new table', () => {
  const sb = useSandbox({ config: { slack: SLACK_CONFIG, digest: { enabled: false } } });
  const { launch, outdated, tamper } = alertHelpers(sb);
  beforeAll(() => sb.sweep());

  test('a snooze by filter is an exception of later launches too, until it ends', async () => {
    const [first] = await outdated('web');
    await sb.cli(['snooze', '--source', 'web', '--for', '1h', '--reason', 'Change freeze']);
    const [later] = await launch('web');
    await sb.advance(GRACE);
    const { stdout: during } = await sb.cli(['report']);
    for (const id of [first, later])
      expect(partOf(during, 'exceptions')).toMatch(
        new RegExp(`${id} \\d+ outdated snoozed until [\\d :-]+ arn:\\S+ [\\d :-]+ Change freeze`),
      );
    expect(partOf(during, 'trend')).toMatch(/0 at the start, 1 at the most \(.*\), 0 now/);

    await sb.advance(HOUR);
    const { stdout: after } = await sb.cli(['report']);
    expect(partOf(after, 'exceptions')).toContain('No finding is accepted or snoozed.');
    expect(partOf(after, 'trend')).toMatch(/0 at the start, 2 at the most \(.*\), 2 now/);
    const { instances } = (await sb.cli(['status', '--source', 'web', '--json'])).json();
    const open = { quiet: null, findings: [{ status: 'outdated', quiet: null, decision: null }] };
    expect(instances).toMatchObject([open, open]);
  });

  test('sensitive user data is in no format, not even by the keys that differ', async () => {
    const secret = (word: string) => `#cloud-config\nmarmalade_${word}: marmalade\n`;
    await sb.publish('vault', secret('one'), { metadata: { sensitive: 'true' } });
    const id = await sb.ec2.launch({ userData: secret('one'), tags: { 'userdata-drift:desired': 'vault' } });
    await sb.settle();
    await tamper(id, secret('two'));
    await sb.advance(3 * MINUTE);
    await sb.cli(['accept', id, '--reason', 'Rotated']);
    const { stdout: input } = await sb.cli(['status', '--json']);
    for (const args of [[], ['--format', 'csv'], ['--from', '-']]) {
      const { stdout } = await sb.cli(['report', ...args], { input });
      expect(stdout).toMatch(new RegExp(`${id}.*Rotated`));
      expect(stdout).not.toContain('marmalade');
    }
  });
});
