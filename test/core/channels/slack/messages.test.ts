import { describe, expect, test } from 'vitest';
import { consoleUrl, title } from '../../../../core/channels/alert-wording.ts';
import { nextCommand } from '../../../../core/channels/approval-wording.ts';
import { renderAlert } from '../../../../core/channels/slack/messages/alert.ts';
import { renderApproval } from '../../../../core/channels/slack/messages/approval.ts';
import { clip, code, prose } from '../../../../core/channels/slack/text.ts';
import { buttonsOf, textOf } from '../../../../sandbox/slack/blocks.ts';
import { alertOf, approvalOf, member, NOON } from './alerts.ts';

const leaving = (...outcomes) =>
  outcomes.map((outcome, index) => member(index, { left: { at: NOON, outcome } }));

const withDiff = (diff: string) => {
  const content = { reasons: [], changedKeys: [], diff };
  const difference = { added: 1, removed: 1, secretsOnly: false, timing: '', content };
  return textOf(renderAlert(alertOf([member(1)]), { mentions: [], difference }));
};

describe('users’ text', () => {
  test('cannot format, but identifiers stay as they are', () => {
    expect(prose('*a* _b_ ~c~ `d` ignore_changes')).toBe('∗a∗ ˍb_ ∼c∼ ˋdˋ ignore_changes');
    expect(prose('arn:aws:iam')).not.toContain(':aws:');
    expect(code('a`\n<b>')).toBe('`aˋ &lt;b&gt;`');
  });

  test('is never cut inside an entity or a character', () => {
    expect(clip('ab&amp;cd', 6)).toBe('ab…');
    expect(clip('ab😀cd', 4)).toBe('ab…');
  });
});

describe('an alert', () => {
  test('for 400 instances gives counts and a few examples', () => {
    const members = Array.from({ length: 400 }, (_, index) =>
      member(index, index < 100 ? { left: { at: NOON, outcome: 'patched' } } : {}),
    );
    const text = textOf(renderAlert(alertOf(members), { mentions: [] }));
    expect(text).toContain('User data is outdated on 300 instances');
    expect(text).toContain('…and 295 more');
    expect(text).toContain('*100 of 400 closed:* 100 patched');
  });

  test.each([
    [['patched', 'in-sync', 'terminated'], 'Resolved: user data was outdated on 3 instances'],
    [['accepted'], 'Accepted: user data was outdated on 1 instance'],
    [['moved'], 'Superseded: user data was outdated on 1 instance'],
    [['patched', 'snoozed'], 'Closed: user data was outdated on 2 instances'],
  ])('is called resolved only when no drift is left: %j', (outcomes, expected) => {
    expect(title(alertOf(leaving(...outcomes)))).toBe(expected);
  });

  test.each(['terminated', 'in-sync', 'cleared'])(
    'that is critical is never called resolved: %s',
    (outcome) => {
      const cause = { topic: 'modified', critical: true };
      expect(title(alertOf(leaving(outcome), { cause }))).toBe(
        'Closed: critical user data change on 1 instance',
      );
    },
  );

  test('does not point to another alert, which a finding in its grace period lacks', () => {
    expect(textOf(renderAlert(alertOf(leaving('moved')), { mentions: [] }))).toContain(
      '1 superseded by a different finding',
    );
  });

  test('asks for confirmation of every instance that a button replaces', () => {
    const refresh = {
      action: 'refresh',
      label: 'Refresh',
      cost: 'x',
      warnings: [],
      instanceIds: [],
      manifestId: 'm',
    };
    const choices = {
      offered: [{ ...refresh, count: 1, affects: 2 }],
      missing: [],
      advice: [],
      underWay: [],
    };
    const [button] = buttonsOf(renderAlert(alertOf([member(1)]), { mentions: [], choices }));
    expect(button.confirm.title.text).toBe('Refresh: 2 instances?');
  });

  test('says when its diff is not the whole change', () => {
    expect(withDiff('-a\n+b')).not.toContain('not the whole change');
    expect(withDiff('+a\n'.repeat(45))).toContain('15 more lines not shown');
    expect(withDiff(`-true${' '.repeat(300)}; reboot`)).toContain('long lines are cut');
  });

  test('shows a Terraform command exactly, or not at all', () => {
    const exact = `terraform apply -replace='aws_instance.web["a"]'`;
    const advice = [
      exact,
      `terraform apply -replace='aws_instance.web["\`\`\`"]'`,
      `terraform ${'x'.repeat(3000)}`,
    ];
    const choices = {
      offered: [],
      missing: [],
      advice,
      underWay: [],
      secondApprover: false,
      hasButtons: true,
    };
    const text = textOf(renderAlert(alertOf([member(1)]), { mentions: [], choices }));
    expect(text).toContain(`\`\`\`\n${exact}\n\`\`\`\n2 commands not shown`);
  });

  test('with no buttons says when a command line covers only some of its instances', () => {
    const choice = { label: 'x', cost: 'x', warnings: [], count: 40, instanceIds: ['i-1', 'i-2'] };
    const offered = ['run', 'accept'].map((action) => ({ ...choice, action }));
    const choices = { offered, missing: [], advice: [], underWay: [] };
    const text = textOf(renderAlert(alertOf([member(1)]), { mentions: [], choices }));
    expect(text).toContain('approve i-1 i-2 --remedy run --region eu-west-1` (the first 2 of 40)');
    expect(text).toContain('accept i-1 i-2 --region eu-west-1` (the first 2 of 40)');
  });

  test.each([
    ['eu-west-1', 'eu-west-1.console.aws.amazon.com'],
    ['us-gov-west-1', 'console.amazonaws-us-gov.com'],
    ['cn-north-1', 'console.amazonaws.cn'],
  ])('links to the console of %s', (region, host) => {
    expect(new URL(consoleUrl(member(1, { region }))).host).toBe(host);
  });
});

test.each([
  [{ state: 'needs-second' }, ['Approve too', 'Cancel']],
  [{ state: 'scheduled' }, ['Cancel']],
  [{ state: 'running' }, ['Stop']],
  [{ state: 'needs-continue' }, ['Continue', 'Stop']],
  [{ state: 'done', endedAt: NOON }, []],
])('an approval offers the buttons that fit %j', (state, labels) => {
  const message = renderApproval(approvalOf(state), {
    accountId: '1',
    homeRegion: 'eu-west-1',
    hasButtons: true,
  });
  expect(buttonsOf(message).map(({ label }) => label)).toEqual(labels);
});

test.each([
  [{ state: 'needs-second' }, false, /two people each run: `userdata-drift approve \w+ --region/],
  [{ state: 'needs-continue' }, false, /approve \w+ --continue --region eu-west-1/],
  [
    { state: 'needs-second', approvers: [{ kind: 'iam', id: 'arn' }] },
    true,
    /approve \w+ --region eu-west-1/,
  ],
])('an approval that no button can move on gives the command: %j', (state, hasButtons, command) => {
  const where = { accountId: '1', homeRegion: 'eu-west-1', hasButtons };
  expect(textOf(renderApproval(approvalOf(state), where))).toMatch(command);
});

test.each([
  ['slack', 'To approve without Slack, two people each run'],
  ['iam', 'Someone else must run'],
])('the terminal says how many people complete an approval begun by %s', (kind, advice) => {
  const approval = approvalOf({ state: 'needs-second', approvers: [{ kind, id: 'first' }] });
  expect(nextCommand(approval)).toBe(`${advice}: userdata-drift approve ${approval.id}`);
});
