import { CreateSecretCommand, UpdateSecretCommand } from '@aws-sdk/client-secrets-manager';
import { password } from '@clack/prompts';
import { readSlackSecret, type SlackSecret, secretsManager } from '../../core/aws/secrets.ts';
import { slackClient, slackErrorCode, slackProblem } from '../../core/channels/slack/client.ts';
import type { Config } from '../../core/model/config.ts';
import { SLACK_SECRET } from '../../core/model/deployment.ts';
import { errorName, UserError } from '../../core/model/errors.ts';
import type { Scope } from '../../core/model/scope.ts';
import { warn } from '../support/connect.ts';
import { answer } from '../support/prompts.ts';

/** Secrets come from a prompt or the environment. A flag would leave them in the shell's history. */
const FIELDS = {
  botToken: {
    variable: 'SLACK_BOT_TOKEN',
    label: 'Bot User OAuth Token, under OAuth & Permissions',
    pattern: /^xoxb-[\w-]+$/,
    fix: 'use the bot token, which starts with xoxb-',
  },
  signingSecret: {
    variable: 'SLACK_SIGNING_SECRET',
    label: 'Signing Secret, under Basic Information',
    pattern: /^(?!xox|xapp)[\w-]{16,}$/,
    fix: 'use the Signing Secret, not a token',
  },
  webhookUrl: {
    variable: 'SLACK_WEBHOOK_URL',
    label: 'Webhook URL, under Incoming Webhooks',
    pattern: /^https?:\/\/\S+$/,
    fix: "use the webhook's full address",
  },
};

function fieldsFor({ slack }: Config): (keyof SlackSecret)[] {
  return slack.webhook ? ['webhookUrl'] : ['botToken', 'signingSecret'];
}

export function secretVariables(config: Config): string[] {
  return fieldsFor(config).map((name) => FIELDS[name].variable);
}

export function secretsFromEnvironment(config: Config): SlackSecret {
  const secrets: SlackSecret = {};
  for (const name of fieldsFor(config)) {
    const { variable, pattern, fix } = FIELDS[name];
    const value = process.env[variable]?.trim();
    if (value && !pattern.test(value)) throw new UserError(`${variable}: ${fix}.`);
    if (value) secrets[name] = value;
  }
  return secrets;
}

export async function askSecrets(config: Config): Promise<SlackSecret> {
  const secrets: SlackSecret = {};
  for (const name of fieldsFor(config)) {
    const { label, pattern, fix } = FIELDS[name];
    const validate = (typed = '') => (!typed.trim() || pattern.test(typed.trim()) ? undefined : fix);
    const value = (await answer(password({ message: `${label} (Enter to skip)`, validate }))).trim();
    if (value) secrets[name] = value;
  }
  return secrets;
}

/** Throws if Slack refuses the token, so that it cannot replace a working one. Only warns if Slack is unreachable. */
async function verifyToken(config: Config, token: string): Promise<void> {
  const identity = await slackClient(config, token)
    .auth.test()
    .catch((error: unknown) => {
      const code = slackErrorCode(error);
      if (code)
        throw new UserError(`Slack refused the bot token (${code}), so nothing was stored. Copy it again.`);
      warn(`the bot token was not verified. ${slackProblem(error)}`);
    });
  const { workspaceId } = config.slack;
  if (identity && workspaceId && ![identity.team_id, identity.enterprise_id].includes(workspaceId)) {
    throw new UserError(
      `The bot token is for workspace ${identity.team_id}, but slack.workspaceId is ${workspaceId}. Nothing was stored.`,
    );
  }
}

/** Writes these fields of the Slack secret to Secrets Manager, and keeps its other fields. */
export async function storeSecrets(scope: Scope, config: Config, secrets: SlackSecret): Promise<void> {
  if (secrets.botToken) await verifyToken(config, secrets.botToken);
  const stored = await readSlackSecret(scope).catch((error: unknown) => {
    const isMalformed = error instanceof UserError;
    if (!isMalformed) throw error;
  });
  const content = { SecretString: JSON.stringify({ ...stored, ...secrets }), KmsKeyId: config.kmsKeyArn };
  try {
    await secretsManager(scope).send(new UpdateSecretCommand({ SecretId: SLACK_SECRET, ...content }));
  } catch (error) {
    if (errorName(error) !== 'ResourceNotFoundException') throw error;
    const Description = "The Slack app's secrets. Change them with: userdata-drift init --secrets-only";
    await secretsManager(scope).send(
      new CreateSecretCommand({ Name: SLACK_SECRET, Description, ...content }),
    );
  }
}
