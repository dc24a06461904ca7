import { compact, uniq } from 'es-toolkit';
import type { SlackSecret } from '../../aws/secrets.ts';
import { type AlertConfig, allApprovers, isUserGroup } from '../../model/config/alerts.ts';
import { UserError } from '../../model/errors.ts';
import { section } from './blocks.ts';
import { slackClient } from './client.ts';
import { required } from './secret.ts';
import { post, postToWebhook } from './send.ts';

/** The bot scopes that this config needs, and no more. */
export function slackScopes(config: AlertConfig): string[] {
  return allApprovers(config).some(isUserGroup) ? ['chat:write', 'usergroups:read'] : ['chat:write'];
}

/** Every channel that the app must be a member of. */
export function channelsOf({ slack, teams }: AlertConfig): string[] {
  if (slack.webhook) return [];
  return uniq(compact([slack.channel, slack.securityChannel, ...teams.map((team) => team.channel)]));
}

/** Posts the way that real alerts do. `slackProblem` puts a failure into words. */
export async function postTestAlert(
  config: AlertConfig,
  secret: SlackSecret,
  channel = config.slack.channel,
): Promise<void> {
  const text = 'Test from userdata-drift: alerts can reach this channel. This is not a finding.';
  const message = { text, blocks: section(text) };
  if (config.slack.webhook) return postToWebhook(required(secret, 'webhookUrl'), message);
  if (!channel) throw new UserError('No Slack channel is configured. Set slack.channel.');
  await post(slackClient(config, required(secret, 'botToken')), { channel }, message);
}
