import { expect, test } from 'vitest';
import { alertEvents } from '../../../core/channels/events.ts';
import { alertMail, approvalMail } from '../../../core/channels/sns.ts';
import { alertOf, approvalOf, member, NOON } from './slack/alerts.ts';

const mailOf = (more) => approvalMail({ accountId: '123456789012', region: 'eu-west-1' }, approvalOf(more));
const command = (words: string) =>
  `userdata-drift ${words.replace('ID', approvalOf().id)} --region eu-west-1`;
const STOP = `To stop: ${command('cancel ID')}`;

test('events list every instance, and each fits in 256 KB, as does the mail that holds one', () => {
  const members = Array.from({ length: 250 }, (_, index) => member(index, { name: '\u0001'.repeat(256) }));
  const events = alertEvents(alertOf(members), 'Opened');
  expect(events.flatMap(({ instances }) => instances)).toHaveLength(250);
  const { text, json } = alertMail(alertOf(members), 'Opened');
  // SNS takes the event as a string inside JSON, so it is escaped twice.
  for (const sent of [...events, [text, JSON.stringify(json)]]) {
    expect(Buffer.byteLength(JSON.stringify(sent))).toBeLessThan(256_000);
  }
});

test.each([
  [{ topic: 'boot-failed', source: 'user data', version: 'abc' }, 'Launched with: user data, version abc'],
  [{ topic: 'image-outdated', source: 'ami-0123abcd', version: 'ami-0123abcd' }, 'Desired: ami-0123abcd'],
])('an email says what its cause is (%#)', (cause, line) => {
  expect(alertMail({ ...alertOf([member(1)]), cause }, 'Opened').text.split('\n')).toContain(line);
});

test('a name cannot add a line to an email', () => {
  expect(alertMail(alertOf([member(1, { name: 'a\nAccount: 0' })]), 'Opened').text).not.toMatch(
    /^Account: 0/m,
  );
});

test('the mail about a closed alert points to the history, not to remedies', () => {
  const closed = alertOf([member(1, { left: { at: NOON, outcome: 'terminated' } })]);
  expect(alertMail(closed, 'Closed').text).toContain(command(`history ${member(1).instanceId}`));
});

test('the mail about a closed alert does not give its reason as if it still held', () => {
  const gone = [member(1, { left: { at: NOON, outcome: 'cleared' } })];
  const closed = alertOf(gone, { cause: { topic: 'unknown', reason: 'Access is denied.' } });
  expect(alertMail(closed, 'Closed').text).toContain('When it was open: Access is denied.');
});

test.each([
  [
    { state: 'needs-second', approvers: [{ kind: 'iam', id: 'arn' }] },
    [`To approve too: ${command('approve ID')}`, STOP],
  ],
  [
    { state: 'needs-second' },
    [`To approve without Slack, two people each run: ${command('approve ID')}`, STOP],
  ],
  [{ state: 'needs-continue' }, [`To go on: ${command('approve ID --continue')}`, STOP]],
  [{ state: 'scheduled' }, [STOP]],
  [{ state: 'done', endedAt: NOON }, []],
])('the mail about an approval gives the commands that act on it: %j', (state, commands) => {
  const lines = mailOf(state).text.split('\n');
  expect(lines.filter((line) => line.includes('userdata-drift'))).toEqual(commands);
});

test('the subject says that a rollout has failed while its last instances are still under way', () => {
  const { subject } = mailOf({ state: 'running', stop: { as: 'halted', why: 'It exited with 3.' } });
  expect(subject).toBe('Run now for 30 instances: failed');
});
