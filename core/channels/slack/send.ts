import { WebAPIRateLimitedError, WebAPIRequestError, type WebClient } from '@slack/web-api';
import * as z from 'zod';
import type { Posted } from '../../model/delivery.ts';
import { SECOND } from '../../model/time.ts';
import type { Message } from './blocks.ts';
import { isRefusal, postJson, retryAfter } from './client.ts';

/** A channel, or a thread in it. */
export interface Place {
  channel: string;
  threadTs?: string;
  /** Also show the reply in the channel. */
  broadcast?: boolean;
}

const REST_AFTER_SILENCE = 10 * SECOND;

const THREAD_CLOSED = [
  'thread_not_found',
  'invalid_thread_ts',
  'message_not_found',
  'cannot_reply_to_message',
  'restricted_action_thread_locked',
  'restricted_action_non_threadable_channel',
];
const NOT_EDITABLE = ['message_not_found', 'cant_update_message', 'edit_window_closed'];

const AS_WRITTEN = { parse: 'none', link_names: false } as const;
const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false } as const;

const answerSchema = z.object({
  ts: z.string(),
  message: z.object({ thread_ts: z.string().optional() }).optional(),
});

const rests = new Map<string, { until: number; error: unknown }>();

/** After a 429 or a time-out, other messages on that route wait their turn instead of finding out alone. */
async function unlessResting<T>(route: string, call: () => Promise<T>): Promise<T> {
  const rest = rests.get(route);
  if (rest && rest.until > Date.now()) {
    const seconds = Math.ceil((rest.until - Date.now()) / SECOND);
    throw rest.error instanceof WebAPIRateLimitedError ? new WebAPIRateLimitedError(seconds) : rest.error;
  }
  try {
    return await call();
  } catch (error) {
    const wait = error instanceof WebAPIRequestError ? REST_AFTER_SILENCE : retryAfter(error);
    if (wait) rests.set(route, { until: Date.now() + wait, error });
    throw error;
  }
}

/** A reply whose thread has been deleted or locked goes to the channel. */
export async function post(client: WebClient, place: Place, message: Message): Promise<Posted> {
  const { channel, threadTs, broadcast } = place;
  const base = { channel, ...message, ...AS_WRITTEN, ...NO_PREVIEWS };
  const request = threadTs ? { ...base, thread_ts: threadTs, reply_broadcast: broadcast === true } : base;
  try {
    const answer = await unlessResting(`post ${channel}`, () => client.chat.postMessage(request));
    // Slack can do that by itself, and then only the message in its answer shows it.
    const { ts, message: posted } = answerSchema.parse(answer);
    return { channel, ts, threadTs: posted ? posted.thread_ts : threadTs };
  } catch (error) {
    if (threadTs && isRefusal(error, THREAD_CLOSED)) return post(client, { channel }, message);
    throw error;
  }
}

/** False when the message has been deleted, or can no longer be edited. */
export async function edit(client: WebClient, { channel, ts }: Posted, message: Message): Promise<boolean> {
  try {
    // Slack limits posts by channel, but edits by workspace.
    await unlessResting('edit', () => client.chat.update({ channel, ts, ...message, ...AS_WRITTEN }));
    return true;
  } catch (error) {
    if (isRefusal(error, NOT_EDITABLE)) return false;
    throw error;
  }
}

export function postToWebhook(url: string, message: Message): Promise<void> {
  return unlessResting('webhook', () => postJson(url, { ...message, ...AS_WRITTEN, ...NO_PREVIEWS }));
}

/** Threads do not nest, so replies to a reply join the thread that it is in. */
export function threadOf({ channel, ts, threadTs }: Posted): Place {
  return { channel, threadTs: threadTs ?? ts };
}

export function permalink(apiUrl: string, { channel, ts, threadTs }: Posted): string {
  const url = new URL(`/archives/${channel}/p${ts.replace('.', '')}`, apiUrl);
  if (threadTs) url.search = new URLSearchParams({ thread_ts: threadTs, cid: channel }).toString();
  return url.href;
}
