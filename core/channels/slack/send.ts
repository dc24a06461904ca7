import { WebAPIRateLimitedError, WebAPIRequestError, type WebClient } from '@slack/web-api';
import * as z from 'zod';
import { type Checkpoint, type Posted, shortDigest } from '../../model/delivery.ts';
import { SECOND } from '../../model/time.ts';
import type { Message } from './blocks.ts';
import { isRefusal, postJson, retryAfter } from './client.ts';

/** A channel, or a thread in it. */
export interface MessagePlace {
  channel: string;
  threadTs?: string;
  /** Also show the reply in the channel. */
  broadcast?: boolean;
}

const BACKOFF_AFTER_TIMEOUT = 10 * SECOND;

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

const backoffs = new Map<string, { until: number; error: unknown }>();

/** After a 429 or a time-out, other messages on that route fail at once for a while, without calling Slack. */
async function unlessBackingOff<T>(route: string, call: () => Promise<T>): Promise<T> {
  const backoff = backoffs.get(route);
  if (backoff && backoff.until > Date.now()) {
    const seconds = Math.ceil((backoff.until - Date.now()) / SECOND);
    throw backoff.error instanceof WebAPIRateLimitedError
      ? new WebAPIRateLimitedError(seconds)
      : backoff.error;
  }
  try {
    return await call();
  } catch (error) {
    const wait = error instanceof WebAPIRequestError ? BACKOFF_AFTER_TIMEOUT : retryAfter(error);
    if (wait) backoffs.set(route, { until: Date.now() + wait, error });
    throw error;
  }
}

/** A reply whose thread has been deleted or locked goes to the channel. */
export async function post(client: WebClient, place: MessagePlace, message: Message): Promise<Posted> {
  const { channel, threadTs, broadcast } = place;
  const base = { channel, ...message, ...AS_WRITTEN, ...NO_PREVIEWS };
  const request = threadTs ? { ...base, thread_ts: threadTs, reply_broadcast: broadcast === true } : base;
  try {
    const answer = await unlessBackingOff(`post ${channel}`, () => client.chat.postMessage(request));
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
    await unlessBackingOff('edit', () => client.chat.update({ channel, ts, ...message, ...AS_WRITTEN }));
    return true;
  } catch (error) {
    if (isRefusal(error, NOT_EDITABLE)) return false;
    throw error;
  }
}

/** Brings the checkpoint's message up to date. Where there is none, or it has been deleted, posts one. */
export async function postOrEdit(
  client: () => Promise<WebClient>,
  checkpoint: Checkpoint,
  earlier: Posted | undefined,
  place: MessagePlace,
  message: Message,
): Promise<Posted> {
  const sent = shortDigest(message);
  if (earlier && checkpoint.sent === sent) return earlier;
  // An edit that fails may still have been made, and then the message is not the one that was last sent.
  checkpoint.sent = undefined;
  const isEdited = earlier && (await edit(await client(), earlier, message));
  const posted = isEdited ? earlier : await post(await client(), place, message);
  Object.assign(checkpoint, { posted, sent });
  return posted;
}

export function postToWebhook(url: string, message: Message): Promise<void> {
  return unlessBackingOff('webhook', () => postJson(url, { ...message, ...AS_WRITTEN, ...NO_PREVIEWS }));
}

/** Threads do not nest, so replies to a reply join the thread that it is in. */
export function threadOf({ channel, ts, threadTs }: Posted): MessagePlace {
  return { channel, threadTs: threadTs ?? ts };
}
