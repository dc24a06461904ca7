import { readSlackSecret, type SlackSecret } from '../../aws/secrets.ts';
import { SLACK_SECRET } from '../../model/deployment.ts';
import { UserError } from '../../model/errors.ts';
import type { Scope } from '../../model/scope.ts';
import { MINUTE } from '../../model/time.ts';

let cached: { secret: SlackSecret; until: number } | undefined;

/** The secret is read again each minute, so a new token needs no deploy. */
export async function currentSecret(scope: Scope): Promise<SlackSecret> {
  if (!cached || cached.until <= Date.now()) {
    cached = { secret: await readSlackSecret(scope), until: Date.now() + MINUTE };
  }
  return cached.secret;
}

export function required(secret: SlackSecret, field: keyof SlackSecret): string {
  const value = secret[field];
  if (value === undefined) throw new UserError(`The secret ${SLACK_SECRET} has no ${field} yet. Add it.`);
  return value;
}
