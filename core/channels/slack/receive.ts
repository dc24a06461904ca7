import { errorName } from '../../model/errors.ts';
import { SECOND } from '../../model/time.ts';
import type { Service } from '../../store/service.ts';
import { section } from './blocks.ts';
import { type Click, parseClick } from './click.ts';
import { postJson, slackProblem } from './client.ts';
import { type ClickResult, decide } from './decide.ts';
import { isFromSlack, type SignedRequest } from './verify.ts';

const ANSWER_TIMEOUT = SECOND;

const FAULT: ClickResult = {
  outcome: 'error',
  answer:
    'Something went wrong on our side. If nothing appears in the thread, press the button again: a decision never counts twice.',
};

/** Slack's response URLs are on a subdomain of its API's host, such as hooks.slack.com. */
function belongsToSlack(url: string, apiUrl: string): boolean {
  const [given, api] = [new URL(url), new URL(apiUrl)];
  return given.protocol === api.protocol && `.${given.hostname}`.endsWith(`.${api.hostname}`);
}

/** Slack ignores the body of the HTTP response to a click, so the answer goes by the response URL. */
async function answerClick(
  { config, log }: Service,
  { responseUrl, threadTs }: Click,
  text: string,
): Promise<void> {
  if (!responseUrl || !belongsToSlack(responseUrl, config.slack.apiUrl)) return;
  const blocks = section(text);
  const answer = { response_type: 'ephemeral', replace_original: false, thread_ts: threadTs, text, blocks };
  try {
    await postJson(responseUrl, answer, ANSWER_TIMEOUT);
  } catch (error) {
    log.warn('Could not answer a click', { problem: slackProblem(error) });
  }
}

/** Handles one request to the public URL, and gives its HTTP status. */
export async function receive(
  service: Service,
  request: SignedRequest,
  signingSecret: string | undefined,
): Promise<number> {
  const { config, log } = service;
  if (!signingSecret || !isFromSlack(request, signingSecret, Date.now())) {
    log.warn('Refused a request', {
      why: signingSecret ? 'bad signature or timestamp' : 'no signing secret yet',
    });
    return 401;
  }
  const click = parseClick(request.body);
  // Slack also sends certificate checks, and wants a 200 for them.
  if (!click) return 200;
  if (!click.workspaceIds.some((id) => id === config.slack.workspaceId)) {
    log.warn('Refused a click from another workspace', { workspaces: click.workspaceIds });
    await answerClick(service, click, 'Nothing was done. This is not the workspace in slack.workspaceId.');
    return 403;
  }
  const { outcome, answer } = await decide(service, click).catch((error: unknown) => {
    log.error('Could not record a click', { error: errorName(error) });
    return FAULT;
  });
  log.info('Click', { user: click.user.id, verb: click.verb, id: click.value, outcome });
  await answerClick(service, click, answer);
  return 200;
}
