import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { attempt } from 'es-toolkit';
import * as z from 'zod';
import { SLACK_SECRET } from '../model/deployment.ts';
import { errorName, UserError } from '../model/errors.ts';
import type { Scope } from '../model/scope.ts';
import { perScope } from './clients.ts';

export const secretsManager = perScope((options) => new SecretsManagerClient(options));

// Pasted values often end in a newline. An empty one has not been filled in yet.
const field = z
  .string()
  .transform((value) => value.trim() || undefined)
  .optional();

export const slackSecretSchema = z.object({ botToken: field, signingSecret: field, webhookUrl: field });
export type SlackSecret = z.infer<typeof slackSecretSchema>;

async function readSecretString(scope: Scope): Promise<string | undefined> {
  try {
    const secret = await secretsManager(scope).send(new GetSecretValueCommand({ SecretId: SLACK_SECRET }));
    return secret.SecretString;
  } catch (error) {
    if (errorName(error) === 'ResourceNotFoundException') return undefined;
    throw error;
  }
}

/** Whatever has been filled in so far: nothing, until someone has installed the Slack app. */
export async function readSlackSecret(scope: Scope): Promise<SlackSecret> {
  const text = await readSecretString(scope);
  if (!text) return {};
  // A JSON syntax error quotes its input, so it must not travel any further.
  const [, json] = attempt(() => JSON.parse(text));
  const secret = slackSecretSchema.safeParse(json);
  if (secret.success) return secret.data;
  throw new UserError(`The secret ${SLACK_SECRET} must be JSON: {"botToken": "…", "signingSecret": "…"}.`);
}
