import type { KnownBlock } from '@slack/types';
import { type Clock, SECOND } from '../clock/clock.ts';
import { refusal } from './limits.ts';
import { type Message, nameOf, SLACK, type Workspace } from './workspace.ts';

/** The arguments that any supported method takes. */
export interface Args {
  channel?: string;
  text?: string;
  blocks?: KnownBlock[];
  ts?: string;
  thread_ts?: string;
  reply_broadcast?: string | boolean;
  user?: string;
  usergroup?: string;
  replace_original?: boolean;
  response_type?: string;
}

export type Result = { error?: string } & Record<string, unknown>;

export const SCOPE_NEEDED: Record<string, string> = {
  'chat.postMessage': 'chat:write',
  'chat.update': 'chat:write',
  'chat.postEphemeral': 'chat:write',
  'conversations.info': 'channels:read',
  'usergroups.users.list': 'usergroups:read',
};

/** The Web API methods that the product uses. */
export function createMethods(workspace: Workspace, clock: Clock) {
  let posted = 0;
  const find = (channel?: string, ts?: string) =>
    workspace.messages.find((message) => message.channel === channel && message.ts === ts);

  function channelError(channel = '') {
    const error = /^[CG][A-Z0-9]+$/.test(channel)
      ? workspace.brokenChannels.get(channel)
      : 'channel_not_found';
    return error ? { error } : undefined;
  }

  function postMessage({ channel = '', text = '', blocks = [], thread_ts, reply_broadcast }: Args): Result {
    const refused = channelError(channel) ?? refusal({ text, blocks });
    if (refused) return refused;
    const ts = `${Math.floor(clock.now() / SECOND)}.${String(++posted).padStart(6, '0')}`;
    const message: Message = { channel, ts, text, blocks, edits: [] };
    // A reply to a message that is gone lands in the channel.
    if (find(channel, thread_ts))
      Object.assign(message, { threadTs: thread_ts, broadcast: String(reply_broadcast) === 'true' });
    workspace.messages.push(message);
    return { channel, ts, message: { ts, text, thread_ts: message.threadTs } };
  }

  function update({ channel, ts, text = '', blocks = [] }: Args): Result {
    const refused = channelError(channel) ?? refusal({ text, blocks }, { isUpdate: true });
    const message = find(channel, ts);
    if (refused?.error === 'is_archived') return { error: 'is_inactive' };
    if (refused || !message) return refused ?? { error: 'message_not_found' };
    message.edits.push({ text: message.text, blocks: message.blocks });
    Object.assign(message, { text, blocks });
    return { channel, ts };
  }

  function postEphemeral({ channel = '', user = '', text = '', blocks = [] }: Args): Result {
    const refused = channelError(channel) ?? refusal({ text, blocks });
    if (!refused) workspace.ephemerals.push({ channel, user, text, blocks });
    return refused ?? {};
  }

  function channelInfo({ channel = '' }: Args): Result {
    const error = channelError(channel)?.error;
    if (error === 'channel_not_found') return { error };
    return {
      channel: {
        id: channel,
        name: nameOf(channel),
        is_member: error !== 'not_in_channel',
        is_archived: error === 'is_archived',
      },
    };
  }

  return {
    'auth.test': (): Result => ({
      url: SLACK.url,
      team: 'Sandbox',
      team_id: SLACK.workspace,
      user: 'userdata-drift',
      user_id: SLACK.bot,
    }),
    'chat.postMessage': postMessage,
    'chat.update': update,
    'chat.postEphemeral': postEphemeral,
    'conversations.info': channelInfo,
    'usergroups.users.list'({ usergroup = '' }: Args): Result {
      const users = workspace.userGroups.get(usergroup);
      return users ? { users } : { error: 'no_such_subteam' };
    },
  };
}

export type Methods = ReturnType<typeof createMethods>;
