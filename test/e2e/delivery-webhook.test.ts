import { PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { expect, test } from 'vitest';
import { SLACK_SECRET } from '../../core/model/deployment.ts';
import { buttonsOf, HOUR, MINUTE, textOf } from '../../sandbox/index.ts';
import { alertHelpers, NEXT_EDIT } from '../support/alerts.ts';
import { useSandbox } from '../support/sandbox.ts';

const sb = useSandbox({ config: { mode: 'remediate', slack: { webhook: true, content: 'summary' } } });
const { addRule, outdated, outdatedUnderRule, postAbout, postsAbout } = alertHelpers(sb);

const setSecret = (secret: object) =>
  sb
    .client(SecretsManagerClient)
    .send(new PutSecretValueCommand({ SecretId: SLACK_SECRET, SecretString: JSON.stringify(secret) }));

test('messages wait for the secret to be filled in', async () => {
  await setSecret({ webhookUrl: '' });
  await sb.sweep();
  await sb.advance(MINUTE);
  expect(sb.slack.requests).toEqual([]);
  await setSecret({ webhookUrl: `${sb.slack.secrets.webhookUrl}\n` });
  await sb.advance(3 * MINUTE);
  expect(sb.slack.posts().map(({ text }) => text)).toEqual(['userdata-drift is watching 0 instances']);
});

test('a webhook alert holds no content in summary mode, and its command line approves the remedy', async () => {
  await outdated('web');
  const message = postAbout('web');
  expect(buttonsOf(message)).toEqual([]);
  expect(textOf(message)).toContain('(+1 −1 lines)');
  expect(textOf(message)).toContain('The desired version runs once, at first boot.');

  const [, line] = /`userdata-drift (approve i-\w+ --remedy run --region \S+)`/.exec(textOf(message));
  expect(await sb.cli([...line.split(' '), '--yes'])).toMatchObject({ code: 0 });
  await sb.advance(MINUTE + NEXT_EDIT);
  expect(postsAbout('web').at(-1)?.text).toContain('Resolved');
  expect(postsAbout('web')).toHaveLength(2);
  expect(JSON.stringify(sb.slack.requests)).not.toMatch(/GUEST_ROOT|echo|appends/);
  expect(await sb.traces()).not.toContain(sb.slack.secrets.webhookUrl);
});

test('there is no digest when nothing is open', async () => {
  const posts = sb.slack.posts().length;
  await sb.advance(25 * HOUR);
  await sb.sweep();
  expect(sb.slack.posts()).toHaveLength(posts);
});

test('unreadable CloudTrail is warned of once', async () => {
  sb.faults.add({ service: 'cloudtrail' }, 'deny');
  await sb.sweep();
  await sb.advance(15 * MINUTE);
  await sb.sweep();
  expect(sb.slack.posts().filter(({ text }) => text.includes('CloudTrail'))).toHaveLength(1);
});

test("a rule's notice is posted once, notifies the channel, and says when it can start and how to cancel", async () => {
  await addRule();
  const outage = sb.slack.fail({ status: 503 });
  const id = await outdatedUnderRule('ruled');
  await sb.advance(10 * MINUTE);
  outage.remove();
  await sb.advance(6 * MINUTE);
  const notices = () => sb.slack.posts().filter(({ text }) => text.endsWith('scheduled'));
  expect(notices().map(({ text }) => text)).toEqual([expect.stringContaining('<!here>')]);
  const [, start, cancel] = /Nothing starts before (.*) UTC[\s\S]*`userdata-drift (cancel [^`]+)`/.exec(
    textOf(notices()[0]),
  );
  expect(Date.parse(`${start}Z`)).toBeGreaterThan(sb.now());

  expect(await sb.cli(cancel.split(' '))).toMatchObject({ code: 0 });
  await sb.advance(10 * MINUTE);
  expect(notices()).toHaveLength(1);
  expect(sb.commands.filter(({ InstanceId }) => InstanceId === id)).toEqual([]);
});
