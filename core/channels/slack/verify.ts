import { createHmac, timingSafeEqual } from 'node:crypto';
import { MINUTE, SECOND } from '../../model/time.ts';

const REPLAY_WINDOW = 5 * MINUTE;

export interface SignedRequest {
  /** Names in lower case, as a function URL gives them. */
  headers: Record<string, string | undefined>;
  body: Buffer;
}

/** Whether Slack signed exactly this body within five minutes of `now`, either way. */
export function isFromSlack({ headers, body }: SignedRequest, signingSecret: string, now: number): boolean {
  const timestamp = headers['x-slack-request-timestamp'] ?? '';
  if (!/^\d+$/.test(timestamp) || Math.abs(now - Number(timestamp) * SECOND) > REPLAY_WINDOW) return false;
  const digest = createHmac('sha256', signingSecret).update(`v0:${timestamp}:`).update(body).digest('hex');
  const expected = Buffer.from(`v0=${digest}`);
  const given = Buffer.from(headers['x-slack-signature'] ?? '');
  return given.length === expected.length && timingSafeEqual(given, expected);
}
