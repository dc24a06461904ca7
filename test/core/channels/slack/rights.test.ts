import { createHmac } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { parseClick } from '../../../../core/channels/slack/click.ts';
import { approverLists, isOnList, mentionsFor } from '../../../../core/channels/slack/rights.ts';
import { slackScopes } from '../../../../core/channels/slack/setup.ts';
import { isFromSlack } from '../../../../core/channels/slack/verify.ts';
import { alertProblems } from '../../../../core/model/config/alert-rules.ts';
import { alertFields } from '../../../../core/model/config/alerts.ts';
import { NOON } from './alerts.ts';

const configOf = (input) => z.object(alertFields).parse(input);

describe('a request', () => {
  const body = Buffer.from('payload=%7B%7D');
  const signed = (at: number, secret = 'secret') => {
    const timestamp = String(at / 1000);
    const signature = createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex');
    return {
      body,
      headers: { 'x-slack-request-timestamp': timestamp, 'x-slack-signature': `v0=${signature}` },
    };
  };

  test('is from Slack when it is signed and recent', () => {
    expect(isFromSlack(signed(NOON - 300_000), 'secret', NOON)).toBe(true);
  });

  test.each([
    ['another secret', signed(NOON, 'other')],
    ['an old timestamp', signed(NOON - 301_000)],
    ['a future timestamp', signed(NOON + 301_000)],
    ['another body', { ...signed(NOON), body: Buffer.from('payload=1') }],
    ['no headers', { body, headers: {} }],
    ['a short signature', { body, headers: { ...signed(NOON).headers, 'x-slack-signature': 'v0=é' } }],
  ])('is refused with %s', (_, request) => {
    expect(isFromSlack(request, 'secret', NOON)).toBe(false);
  });

  test.each(['', 'ssl_check=1', 'payload={', 'payload={"type":"view_submission"}'])(
    '%j is no click',
    (text) => {
      expect(parseClick(Buffer.from(text))).toBeUndefined();
    },
  );
});

describe('rights', () => {
  const config = configOf({
    slack: { approvers: ['U0ALL'], securityApprovers: ['S0SEC'] },
    teams: [
      { name: 'data', tags: {}, approvers: ['U0DATA'] },
      { name: 'web', tags: {}, mention: ['channel'] },
    ],
  });

  test('a decision across teams needs a person on each team’s list', () => {
    expect(approverLists(config, { action: 'run', teams: ['data', 'web'] })).toEqual([['U0DATA'], ['U0ALL']]);
  });

  test('security accepts a critical finding, and its team may still fix it', () => {
    const matter = { critical: true, teams: ['data'] };
    expect(approverLists(config, { ...matter, action: 'accept' })).toEqual([['S0SEC']]);
    expect(approverLists(config, { ...matter, action: 'restart' })).toEqual([['U0DATA']]);
  });

  test('a user group that cannot be read admits nobody, but shuts out nobody else', async () => {
    const membersOf = async (id: string) => (id === 'S0GOOD' ? ['U0IN'] : Promise.reject(new Error('down')));
    await expect(isOnList('U0IN', ['S0BAD', 'S0GOOD'], membersOf)).resolves.toBe(true);
    await expect(isOnList('U0OUT', ['S0BAD', 'S0GOOD'], membersOf)).rejects.toThrow('down');
  });

  test('a mention goes to those configured, else the approvers, else here', () => {
    expect(mentionsFor(config, { teams: ['web'] })).toEqual(['channel']);
    expect(mentionsFor(config, { teams: ['data'], critical: true })).toEqual(['S0SEC', 'U0DATA']);
    expect(mentionsFor(configOf({}), { teams: [null] })).toEqual(['here']);
  });

  test('the app asks to read user groups only if one approves', () => {
    expect(slackScopes(config)).toContain('usergroups:read');
    expect(slackScopes(configOf({}))).toEqual(['chat:write']);
  });
});

test.each([
  [{}, []],
  [{ slack: { channel: 'C0ALL', approvers: ['U0ONE'] } }, ['slack.workspaceId']],
  [{ slack: { securityChannel: 'C0SEC' } }, ['slack.channel']],
  [{ slack: { webhook: true, approvers: ['U0ONE'] } }, ['slack.webhook']],
  [{ slack: { workspaceId: 'T0WS', approvers: ['U0ONE'], secondApprover: true } }, ['slack.approvers']],
  [{ slack: { workspaceId: 'T0WS', approvers: ['S0GROUP'], secondApprover: true } }, []],
  [{ teams: ['a', 'a'].map((name) => ({ name, tags: {} })) }, ['teams.1.name']],
])('settings that cannot work together are named: %j', (input, paths) => {
  expect(alertProblems(configOf(input)).map(({ path }) => path.join('.'))).toEqual(paths);
});
