import { topicOf } from '../../checks/index.ts';
import type { Cause } from '../../model/alert.ts';
import type { AlertConfig } from '../../model/config/alerts.ts';
import { isRefusal } from './client.ts';
import { channelsOf } from './setup.ts';

const CHANNEL_GONE = ['channel_not_found', 'not_in_channel', 'is_archived', 'is_inactive'];

/** The channel of the one team that is concerned, else the default. */
export function teamChannel({ slack, teams }: AlertConfig, names: (string | null)[]): string | undefined {
  const team = names.length === 1 ? teams.find(({ name }) => name === names[0]) : undefined;
  return team?.channel ?? slack.channel;
}

/** Where this cause would go under the present config. `cause.channel` is where it went when it was found. */
export function presentChannel(config: AlertConfig, { topic, team }: Cause): string | undefined {
  const security = topicOf({ topic }).security ? config.slack.securityChannel : undefined;
  return security ?? teamChannel(config, [team ?? null]);
}

export const isInUse = (config: AlertConfig, channel: string): boolean =>
  channelsOf(config).includes(channel);

/** Nobody will repair a channel that they have replaced in the config, so trying it again is no use. */
export function isAbandoned(config: AlertConfig, channel: string, error: unknown): boolean {
  return isRefusal(error, CHANNEL_GONE) && !isInUse(config, channel);
}
