import type { DestinationName } from '../model/delivery.ts';
import type { Service } from '../store/service.ts';
import type { Channel } from './channel.ts';
import { eventsChannel } from './events.ts';
import { appChannel, webhookChannel } from './slack/channels.ts';
import { snsChannel } from './sns.ts';

/**
 * The channels that the config turns on, in the order in which people look at them.
 * The Slack app is among them only for what has a `slackChannel` to go to.
 */
export function channelsFor(
  service: Service,
  slackChannel: string | undefined,
): [DestinationName, Channel][] {
  const { slack, notify } = service.config;
  const channels: [DestinationName, Channel][] = [];
  if (slack.webhook) channels.push(['webhook', webhookChannel(service)]);
  else if (slackChannel) channels.push(['slack', appChannel(service, slackChannel)]);
  if (notify.topicArn) channels.push(['sns', snsChannel(service, notify.topicArn)]);
  if (notify.eventBus) channels.push(['events', eventsChannel(service, notify.eventBus)]);
  return channels;
}
