import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SLACK_CONFIG } from '../../sandbox/index.ts';
import { alertHelpers, script } from '../support/alerts.ts';
import { partOf } from '../support/report.ts';
import { useSandbox } from '../support/sandbox.ts';

const sb = useSandbox({
  config: {
    slack: SLACK_CONFIG,
    teams: [{ name: 'data', tags: { team: 'data' } }],
    digest: { enabled: false },
  },
});
const { outdated, tamper } = alertHelpers(sb);
const folder = mkdtempSync(join(tmpdir(), 'report-'));
let web: string[];
let etl: string;
let edited: string;

function saved(name: string, content: string | Buffer): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

beforeAll(async () => {
  await sb.sweep();
  web = await outdated('web', 3);
  [etl] = await outdated('etl', 1, { team: 'data' });
  edited = await sb.ec2.launch({ userData: script('legacy', 1), tags: { Name: '=cmd|é' } });
  await sb.settle();
  await tamper(edited, '#cloud-boothook\necho TOP-SECRET\n');
  await sb.advance(3 * MINUTE);
  await sb.cli(['accept', web[0], '--reason', 'Retired <soon>']);
  await sb.cli(['snooze', web[1], '--for', '1h', '--reason', 'Change freeze']);
});

afterAll(() => rmSync(folder, { recursive: true }));

describe('from a deployment', () => {
  test('the page has coverage, teams, the trend, changes and exceptions, and no content', async () => {
    const { stdout: page, code } = await sb.cli(['report']);
    expect(code).toBe(0);
    expect(partOf(page, 'gaps')).toBeUndefined();
    expect(partOf(page, 'coverage')).toMatch(/Compared with code 4 \(80%\).*Baseline only 1 \(20%\)/);
    expect(partOf(page, 'trend')).toMatch(/0 at the start, 5 at the most \(.*\), 3 now/);
    expect(partOf(page, 'breakdown')).toMatch(/\(no team\) 4 2 0 0 4 0 .* data 1 1 0 0 1 0 /);
    expect(partOf(page, 'changes')).toMatch(
      new RegExp(`mallory[^.]* Wrote the user data. =cmd\\|é ${edited}`),
    );
    expect(partOf(page, 'exceptions')).toMatch(
      /snoozed until .* Change freeze .* accepted arn:\S+ [\d :-]+ Retired &lt;soon&gt;/,
    );
    expect(page).not.toMatch(/TOP-SECRET|GUEST_ROOT/);
  });

  test('CSV follows the filters, and keeps a tag as text', async () => {
    const file = join(folder, 'fleet.CSV');
    expect((await sb.cli(['report', '-o', file])).stdout).toContain('5 instances');
    expect(readFileSync(file, 'utf8')).toContain(`${edited},'=cmd|é,`);
    const { stdout } = await sb.cli(['report', '--format', 'csv', '--team', 'data']);
    expect(stdout.match(/\bi-[0-9a-f]+/g)).toEqual([etl]);
    expect(stdout).toContain('Only: team data.');
  });

  test('a saved status of one team is not taken for the whole fleet', async () => {
    const { stdout: input } = await sb.cli(['status', '--team', 'data', '--json']);
    expect((await sb.cli(['report', '--from', '-'], { input })).stdout).toContain('Only: team data');
  });

  test('a stale sweep is said, and a snooze that ends opens its finding again, before any sweep', async () => {
    await sb.advance(4 * HOUR);
    const { stdout: page } = await sb.cli(['report']);
    expect(partOf(page, 'gaps')).toContain('No sweep has completed since');
    expect(partOf(page, 'exceptions')).toContain('Retired');
    expect(partOf(page, 'exceptions')).not.toContain('Change freeze');
    expect(partOf(page, 'trend')).toContain('4 now');
    const { stdout: sinceItsEnd } = await sb.cli(['report', '--since', '210m']);
    expect(partOf(sinceItsEnd, 'trend')).toMatch(/3 at the start, 4 at the most/);
    const shown = await sb.cli(['show', web[1]]);
    expect(shown.code).toBe(1);
    expect(shown.stdout).not.toMatch(/snoozed/i);
    await sb.sweep();
    const { entries } = (await sb.cli(['history', web[1], '--json'])).json();
    expect(entries.at(-1)).toMatchObject({ summary: 'Now open: outdated.', open: { before: 0, after: 1 } });
  });
});

describe('from a scan', () => {
  const accounts = ['111111111111', '222222222222'].map((id) => ({ id, name: 'prod' }));
  const TWINS = JSON.stringify({ instances: [], warnings: [], accounts });
  let json: string;
  beforeAll(async () => {
    json = (await sb.cli(['scan', '--diff', '--json', '--desired', saved('desired.sh', script('web', 1))]))
      .stdout;
  });

  test('it calls no AWS, leaves the diffs out, and says what a scan cannot know', async () => {
    const calls = sb.calls.length;
    const { stdout: page } = await sb.cli(['report', '--from', '-'], { input: json });
    expect(sb.calls.length).toBe(calls);
    expect(json).toContain('TOP-SECRET');
    expect(page).not.toContain('TOP-SECRET');
    expect(partOf(page, 'trend')).toContain('has no history');
    expect(partOf(page, 'exceptions')).toContain('A scan does not know');
    expect(partOf(page, 'changes')).toContain('mallory');
  });

  test.each([
    ['utf8', '\ufeff'],
    ['utf16le', '\ufeff'],
  ])('a file in %s with a byte order mark and CRLF is read, and filtered', async (encoding, mark) => {
    const file = saved('scan.json', Buffer.from(mark + json.replaceAll('\n', '\r\n'), encoding));
    const { stdout } = await sb.cli(['report', '--from', file, '--format', 'csv', '--status', 'modified']);
    expect(stdout.match(/\bi-[0-9a-f]+,[^,]+/g)).toEqual([`${edited},'=cmd|é`]);
  });

  test.each([
    ['', [], 'is empty'],
    [Buffer.from('{"instances":[],"warnings":["é"]}', 'latin1'), [], 'is not UTF-8 text'],
    ['#!/bin/sh\nTOKEN=abc', [], 'is not one whole JSON document. --from takes'],
    ['{"instances":[{"instanceId":"i-1"}]}', [], 'instances[0].region is missing'],
    ['{"instances":[],"warnings":[]}', ['--team', 'data'], 'The scan has no team "data"'],
    [TWINS, ['--account', 'Prod'], 'Use an ID: 111111111111 or 222222222222'],
    [TWINS, ['--account', '1111-1111-1111,stage'], 'no account "stage". It has prod (111111111111), prod'],
  ])('%j %j is refused', async (input, args, message) => {
    const result = await sb.cli(['report', '--from', '-', ...args], { input });
    expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  });
});
