import { delay } from 'es-toolkit';
import { expect, onTestFinished, test } from 'vitest';
import { postJson, slackClient, slackProblem } from '../../../../core/channels/slack/client.ts';
import { edit, post } from '../../../../core/channels/slack/send.ts';
import { configSchema } from '../../../../core/model/config.ts';
import { startSlack } from '../../../../sandbox/slack/slack.ts';
import { SECRETS, SLACK } from '../../../../sandbox/slack/workspace.ts';
import { serve } from '../../../../sandbox/support/http.ts';

const MESSAGE = { text: 'Hello', blocks: [] };
const { channel } = SLACK;

async function withOneMessage() {
  const slack = await startSlack({ now: Date.now }, '');
  onTestFinished(slack.stop);
  const client = slackClient(configSchema.parse({ slack: { apiUrl: slack.apiUrl } }), SECRETS.botToken);
  const first = await post(client, { channel }, MESSAGE);
  return { slack, client, first, reply: () => post(client, { channel, threadTs: first.ts }, MESSAGE) };
}

test('a reply is recorded where Slack put it, which is the channel once its thread is deleted', async () => {
  const { slack, first, reply } = await withOneMessage();
  expect((await reply()).threadTs).toBe(first.ts);
  slack.deleteMessage(slack.posts()[0]);
  expect((await reply()).threadTs).toBeUndefined();
});

test.each(['restricted_action_thread_locked', 'restricted_action_non_threadable_channel'])(
  'a reply that is refused with %s goes to the channel',
  async (error) => {
    const { slack, reply } = await withOneMessage();
    slack.fail({ error }, { times: 1 });
    await reply();
    expect(slack.posts()).toHaveLength(2);
  },
);

test('an edit in an archived channel names the fix', async () => {
  const { slack, client, first } = await withOneMessage();
  slack.brokenChannels.set(channel, 'is_archived');
  expect(await edit(client, first, MESSAGE).catch(slackProblem)).toContain('Unarchive the channel');
});

test('a webhook that does not answer is told from one that is mistyped, and neither URL is quoted', async () => {
  const server = await serve(() => delay(500).then(() => ({ status: 200, body: 'ok' })));
  onTestFinished(server.stop);
  const problem = (url: string) => postJson(url, MESSAGE, 10).catch(slackProblem);
  expect(await problem(`${server.url}/secret`)).toBe('Slack could not be reached in time.');
  expect(await problem('secret')).toBe('Slack could not be reached.');
});
