import {
  type Logger,
  LogLevel,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebAPIRequestError,
  WebClient,
} from '@slack/web-api';
import { noop } from 'es-toolkit';
import type { AlertConfig } from '../../model/config/alerts.ts';
import { SLACK_SECRET } from '../../model/deployment.ts';
import { errorMessage } from '../../model/errors.ts';
import { SECOND } from '../../model/time.ts';

const SLACK_TIMEOUT = 5 * SECOND;

// The client's own logger writes unstructured lines, which can quote the message.
const silent: Logger = {
  debug: noop,
  info: noop,
  warn: noop,
  error: noop,
  setLevel: noop,
  setName: noop,
  getLevel: () => LogLevel.ERROR,
};

/** A client that tries each call once: by default it would go on for half an hour. */
export function slackClient({ slack }: AlertConfig, token: string, timeout = SLACK_TIMEOUT): WebClient {
  return new WebClient(token, {
    slackApiUrl: slack.apiUrl,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout,
    logger: silent,
  });
}

/** Posts to an incoming webhook or a response URL, and fails with the same errors as the Web API's client. */
export async function postJson(url: string, body: object, timeout = SLACK_TIMEOUT): Promise<void> {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
    redirect: 'error',
    signal: AbortSignal.timeout(timeout),
  }).catch((error: Error) => {
    // These URLs are secrets, and the error's message may quote them.
    throw new WebAPIRequestError(Object.assign(new Error(error.name), { name: error.name }));
  });
  // The status has said whether it was posted, so a body that breaks off must not cause a second post.
  const answer = await response.text().catch(() => '');
  if (response.ok) return;
  if (response.status === 429)
    throw new WebAPIRateLimitedError(Number(response.headers.get('retry-after')) || 1);
  if (/^[a-z_]{1,60}$/.test(answer)) throw new WebAPIPlatformError({ ok: false, error: answer });
  throw new WebAPIHTTPError(response.status, response.statusText, {});
}

/** Slack's own code for a refusal, such as `channel_not_found`. */
export function slackErrorCode(error: unknown): string | undefined {
  return error instanceof WebAPIPlatformError ? error.data.error : undefined;
}

export const isRefusal = (error: unknown, codes: string[]): boolean =>
  codes.includes(slackErrorCode(error) ?? '');

/** How long Slack asked us to wait, in milliseconds. */
export function retryAfter(error: unknown): number | undefined {
  return error instanceof WebAPIRateLimitedError ? error.retryAfter * SECOND : undefined;
}

const NEW_TOKEN = `Reinstall the app and put its bot token in the secret ${SLACK_SECRET}.`;
const NEW_WEBHOOK = `Create a new webhook and put its URL in the secret ${SLACK_SECRET}.`;
const UNARCHIVE = 'Unarchive the channel, or configure another.';
const ALLOW_POSTS = 'Have a Slack admin let the app post in the channel, or configure another.';

const FIXES: Record<string, string> = {
  channel_not_found: "Check the channel's ID, and invite the app to it.",
  not_in_channel: 'Invite the app to the channel.',
  is_archived: UNARCHIVE,
  is_inactive: UNARCHIVE,
  restricted_action: ALLOW_POSTS,
  restricted_action_read_only_channel: ALLOW_POSTS,
  restricted_action_thread_only_channel: ALLOW_POSTS,
  ekm_access_denied: ALLOW_POSTS,
  plan_upgrade_required: 'User groups need a paid plan. List the approvers one by one.',
  no_such_subteam: "Check the user group's ID.",
  missing_scope: 'Add the scope to the app, and reinstall it.',
  invalid_auth: NEW_TOKEN,
  token_revoked: NEW_TOKEN,
  token_expired: NEW_TOKEN,
  account_inactive: NEW_TOKEN,
  not_allowed_token_type: NEW_TOKEN,
  no_service: NEW_WEBHOOK,
  invalid_token: NEW_WEBHOOK,
  channel_is_archived: NEW_WEBHOOK,
  action_prohibited: 'Have a Slack admin allow the webhook.',
};

/** What went wrong in a sentence, with its fix where one is known. */
export function slackProblem(error: unknown): string {
  const code = slackErrorCode(error);
  if (code) return `Slack answered ${code}. ${FIXES[code] ?? ''}`.trim();
  if (error instanceof WebAPIRateLimitedError) return 'Slack is limiting our rate.';
  if (error instanceof WebAPIHTTPError) return `Slack answered HTTP ${error.statusCode}.`;
  if (error instanceof WebAPIRequestError) {
    return `Slack could not be reached${error.original.name === 'TimeoutError' ? ' in time' : ''}.`;
  }
  return errorMessage(error);
}
