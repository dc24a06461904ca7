import type { AuthTestResponse, WebClient } from '@slack/web-api';
import { difference, uniq } from 'es-toolkit';
import { readSlackSecret } from '../../core/aws/secrets.ts';
import { slackProblem } from '../../core/channels/slack/client.ts';
import { channelsOf, postTestAlert, slackScopes } from '../../core/channels/slack/setup.ts';
import { allApprovers, isUserGroup } from '../../core/model/config/alerts.ts';
import type { Config } from '../../core/model/config.ts';
import type { Service } from '../../core/store/service.ts';
import { usesSlack } from '../init/manifest.ts';
import { type Diagnosis, type DoctorResult, diagnose, failed, ok, warning } from './result.ts';
import { refusalCode, signIn } from './slack-token.ts';

const INVITE_FIX = 'Type /invite @userdata-drift in the channel.';

function judgeScopes(config: Config, identity: AuthTestResponse): Diagnosis {
  const needed = slackScopes(config);
  const missing = difference(needed, identity.response_metadata?.scopes ?? []);
  if (missing.length === 0) return ok(`The app has ${needed.join(' and ')}.`);
  return failed(
    `The app lacks ${missing.join(' and ')}.`,
    'Paste slack-manifest.json into the app, and reinstall it.',
  );
}

async function checkChannel(slack: WebClient, id: string): Promise<Diagnosis> {
  try {
    const { channel } = await slack.conversations.info({ channel: id });
    const name = `#${channel?.name} (${id})`;
    if (channel?.is_archived) return failed(`${name} is archived.`, 'Unarchive it, or configure another.');
    return channel?.is_member
      ? ok(`The app is in ${name}.`)
      : failed(`The app is not in ${name}.`, INVITE_FIX);
  } catch (error) {
    const code = refusalCode(error);
    if (code !== 'missing_scope')
      return failed(`Slack answered ${code} for ${id}.`, `Check the ID. ${INVITE_FIX}`);
    return warning(
      `The app may not look ${id} up.`,
      'Add channels:read and groups:read, or use --test-alert.',
    );
  }
}

async function checkUserGroup(slack: WebClient, usergroup: string): Promise<Diagnosis> {
  const fix = 'Name a user group that has members, or list the approvers one by one.';
  try {
    const { users = [] } = await slack.usergroups.users.list({ usergroup });
    return users.length > 0
      ? ok(`The user group ${usergroup} has members.`)
      : failed(`The user group ${usergroup} is empty.`, fix);
  } catch (error) {
    return failed(`Slack answered ${refusalCode(error)} for the user group ${usergroup}.`, fix);
  }
}

export async function checkSlack(service: Service): Promise<DoctorResult[]> {
  const { config } = service;
  const signingIn = signIn(service);
  const token = await diagnose('slack-token', async () => (await signingIn).diagnosis);
  const session = (await signingIn.catch(() => undefined))?.session;
  if (!session) return token;
  const { slack, identity } = session;
  const userGroups = uniq(allApprovers(config).filter(isUserGroup));
  const rest = await Promise.all([
    diagnose('slack-scopes', async () => judgeScopes(config, identity)),
    ...channelsOf(config).map((id) => diagnose('slack-channel', () => checkChannel(slack, id))),
    ...userGroups.map((id) => diagnose('slack-approvers', () => checkUserGroup(slack, id))),
  ]);
  return [...token, ...rest.flat()];
}

/** Posts to every configured channel, the way that real alerts do. */
export async function sendTestAlerts({ config, deployment }: Service): Promise<Diagnosis[]> {
  if (!usesSlack(config))
    return [failed('There is no Slack channel to post to.', 'Set slack.channel, and deploy.')];
  const secret = await readSlackSecret(deployment);
  const send = (channel?: string) =>
    postTestAlert(config, secret, channel).then(
      () => ok(`Posted to ${channel ?? 'the webhook'}.`),
      (error: unknown) => failed(`Could not post to ${channel ?? 'the webhook'}.`, slackProblem(error)),
    );
  return Promise.all(config.slack.webhook ? [send()] : channelsOf(config).map(send));
}
