import type { AuthTestResponse, WebClient } from '@slack/web-api';
import { readSlackSecret, type SlackSecret } from '../../core/aws/secrets.ts';
import { slackClient, slackErrorCode, slackProblem } from '../../core/channels/slack/client.ts';
import { allApprovers } from '../../core/model/config/alerts.ts';
import type { Config } from '../../core/model/config.ts';
import { UserError } from '../../core/model/errors.ts';
import type { Service } from '../../core/store/service.ts';
import { usesSlack } from '../init/manifest.ts';
import { failed, ok, type Verdict, warning } from './result.ts';

const STORE = 'Store it with "userdata-drift init --secrets-only".';

interface SignIn {
  verdict: Verdict;
  /** Set if Slack took the bot token. */
  session?: { slack: WebClient; identity: AuthTestResponse };
}

/** Slack's refusal is a verdict. Anything else, such as an outage, means that we could not tell. */
export function refusal(error: unknown): string {
  const code = slackErrorCode(error);
  if (!code) throw new Error(slackProblem(error));
  return code;
}

function judgeIdentity(config: Config, secret: SlackSecret, identity: AuthTestResponse): Verdict {
  const { workspaceId } = config.slack;
  if (workspaceId && ![identity.team_id, identity.enterprise_id].includes(workspaceId)) {
    const message = `The token is for workspace ${identity.team_id}, not ${workspaceId}, so every click is refused.`;
    return failed(message, 'Correct slack.workspaceId and deploy, or store the right token.');
  }
  if (allApprovers(config).length > 0 && !secret.signingSecret) {
    return failed('No signing secret is stored, so every click is refused.', STORE);
  }
  return ok(`Signed in to ${identity.team} as ${identity.user}.`);
}

async function tryBotToken(config: Config, secret: SlackSecret): Promise<SignIn> {
  if (!secret.botToken) return { verdict: failed('No bot token is stored.', STORE) };
  const slack = slackClient(config, secret.botToken);
  try {
    const identity = await slack.auth.test();
    return { verdict: judgeIdentity(config, secret, identity), session: { slack, identity } };
  } catch (error) {
    const fix = `Reinstall the app for a new one. ${STORE}`;
    return { verdict: failed(`Slack refuses the bot token (${refusal(error)}).`, fix) };
  }
}

function judgeWithoutSlack({ notify }: Config): Verdict {
  if (notify.topicArn || notify.eventBus) return ok('Slack is not used.');
  return warning('Alerts go nowhere.', 'Set slack.channel or notify, and deploy.');
}

function judgeWebhook({ webhookUrl }: SlackSecret): Verdict {
  if (!webhookUrl) return failed('No webhook URL is stored.', STORE);
  return ok('A webhook URL is stored. Only --test-alert can try it.');
}

export async function signIn({ config, deployment }: Service): Promise<SignIn> {
  if (!usesSlack(config)) return { verdict: judgeWithoutSlack(config) };
  const secret = await readSlackSecret(deployment).catch((error: unknown): SlackSecret => {
    // A malformed secret has the same fix as a missing one.
    if (error instanceof UserError) return {};
    throw error;
  });
  return config.slack.webhook ? { verdict: judgeWebhook(secret) } : tryBotToken(config, secret);
}
