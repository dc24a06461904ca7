import type { WebClient } from '@slack/web-api';
import { once } from 'es-toolkit';
import type { Message } from '../channels/slack/blocks.ts';
import { slackClient } from '../channels/slack/client.ts';
import { currentSecret, required } from '../channels/slack/secret.ts';
import { postToWebhook } from '../channels/slack/send.ts';
import type { Delivery } from '../model/delivery.ts';
import { MINUTE } from '../model/time.ts';
import type { Service } from '../store/service.ts';
import { readSweepState, type SweepState } from '../store/sweeps.ts';
import { type Fleet, readFleet } from './fleet.ts';

/** One invocation of `dispatch`. What its jobs share is read at most once, and only if one needs it. */
export interface Round {
  service: Service;
  /** Sends that have not begun by then are left to another invocation, so that none is cut off. */
  startBy: number;
  sweepState: () => Promise<SweepState>;
  fleet: () => Promise<Fleet>;
  slack: () => Promise<WebClient>;
  postToWebhook: (message: Message) => Promise<void>;
  /** The first sweep's summaries, by channel. */
  summaries: Map<string, Promise<Delivery>>;
}

export function startRound(service: Service): Round {
  const secret = once(() => currentSecret(service.deployment));
  return {
    service,
    startBy: Date.now() + MINUTE,
    sweepState: once(() => readSweepState(service.table)),
    fleet: once(() => readFleet(service)),
    slack: once(async () => slackClient(service.config, required(await secret(), 'botToken'))),
    postToWebhook: async (message) => postToWebhook(required(await secret(), 'webhookUrl'), message),
    summaries: new Map(),
  };
}
