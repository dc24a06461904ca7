import type { WebClient } from '@slack/web-api';
import * as z from 'zod';
import type { Posted } from '../../model/delivery.ts';
import { HOUR, MINUTE, SECOND } from '../../model/time.ts';
import type { Service } from '../../store/service.ts';
import { slackClient, slackProblem } from './client.ts';
import { currentSecret, required } from './secret.ts';

const ADDRESS_TIMEOUT = SECOND;
const ADDRESS_KEPT = HOUR;
const ADDRESS_RETRY = 5 * MINUTE;

const identitySchema = z.object({ url: z.url({ protocol: /^https?$/ }) });

export async function botClient({ config, deployment }: Service, timeout?: number): Promise<WebClient> {
  return slackClient(config, required(await currentSecret(deployment), 'botToken'), timeout);
}

let address: { url: Promise<string>; until: number } | undefined;

/** Such as `https://acme.slack.com/`. If Slack will not say, the last known address or the API's host stands in. */
function workspaceUrl(service: Service): Promise<string> {
  if (address && address.until > Date.now()) return address.url;
  const fallback = address?.url ?? service.config.slack.apiUrl;
  const url = botClient(service, ADDRESS_TIMEOUT)
    .then(async (client) => identitySchema.parse(await client.auth.test()).url)
    .catch((error: unknown) => {
      service.log.warn("Could not read the Slack workspace's address", { problem: slackProblem(error) });
      address = { url, until: Date.now() + ADDRESS_RETRY };
      return fallback;
    });
  address = { url, until: Date.now() + ADDRESS_KEPT };
  return url;
}

/** A link to a message. It never fails, and waits at most a second for Slack. */
export async function permalink(service: Service, { channel, ts, threadTs }: Posted): Promise<string> {
  const url = new URL(`/archives/${channel}/p${ts.replace('.', '')}`, await workspaceUrl(service));
  if (threadTs) url.search = new URLSearchParams({ thread_ts: threadTs, cid: channel }).toString();
  return url.href;
}
