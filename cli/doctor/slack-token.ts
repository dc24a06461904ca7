import type { AuthTestResponse, WebClient } from '@slack/web-api';
import { readSlackSecret, type SlackSecret } from '../../core/aws/secrets.ts';
import { slackClient, slackErrorCode, slackProblem } from '../../core/channels/slack/client.ts';
import { allApprovers } from '../../core/model/config/alerts.ts';
import type { Config } from '../../core/model/config.ts';
import { UserError } from '../../core/model/errors.ts';
import type { Service } from '../../core/store/service.ts';
import { usesSlack } from '../init/manifest.ts';
import { type Diagnosis, failed, ok, warning } from './result.ts';

const SAVE_SECRET_FIX = 'Store it with "userdata-drift init --secrets-only".';

interface SignIn {
  diagnosis: Diagnosis;
  /** Set if Slack accepted the bot token. */
  session?: { slack: WebClient; identity: AuthTestResponse };
}

/** The error code with which Slack refused a call. Any other failure, such as an outage, is thrown. */
export function refusalCode(error: unknown): string {
  const code = slackErrorCode(error);
  if (!code) throw new Error(slackProblem(error));
  return code;
}

function judgeIdentity(config: Config, secret: SlackSecret, identity: AuthTestResponse): Diagnosis {
  const { workspaceId } = config.slack;
  if (workspaceId && ![identity.team_id, identity.enterprise_id].includes(workspaceId)) {
    const message = `The token is for workspace ${identity.team_id}, not ${workspaceId}, so every click is refused.`;
    return failed(message, 'Correct slack.workspaceId and deploy, or store the right token.');
  }
  if (allApprovers(config).length > 0 && !secret.signingSecret) {
    return failed('No signing secret is stored, so every click is refused.', SAVE_SECRET_FIX);
  }
  return ok(`Signed in to ${identity.team} as ${identity.user}.`);
}

async function tryBotToken(config: Config, secret: SlackSecret): Promise<SignIn> {
  if (!secret.botToken) return { diagnosis: failed('No bot token is stored.', SAVE_SECRET_FIX) };
  const slack = slackClient(config, secret.botToken);
  try {
    const identity = await slack.auth.test();
    return { diagnosis: judgeIdentity(config, secret, identity), session: { slack, identity } };
  } catch (error) {
    const fix = `Reinstall the app to get a new token. ${SAVE_SECRET_FIX}`;
    return { diagnosis: failed(`Slack refuses the bot token (${refusalCode(error)}).`, fix) };
  }
}

function judgeWithoutSlack({ notify }: Config): Diagnosis {
  if (notify.topicArn || notify.eventBus) return ok('Slack is not used.');
  return warning('Alerts go nowhere.', 'Set slack.channel or notify, and deploy.');
}

function judgeWebhook({ webhookUrl }: SlackSecret): Diagnosis {
  if (!webhookUrl) return failed('No webhook URL is stored.', SAVE_SECRET_FIX);
  return ok('A webhook URL is stored. Only --test-alert can try it.');
}

export async function signIn({ config, deployment }: Service): Promise<SignIn> {
  if (!usesSlack(config)) return { diagnosis: judgeWithoutSlack(config) };
  const secret = await readSlackSecret(deployment).catch((error: unknown): SlackSecret => {
    // A malformed secret has the same fix as a missing one.
    if (error instanceof UserError) return {};
    throw error;
  });
  return config.slack.webhook ? { diagnosis: judgeWebhook(secret) } : tryBotToken(config, secret);
}
