import type { KnownBlock } from '@slack/types';

/** The local workspace's ids. Any other channel id exists too, until a test removes it. */
export const SLACK = {
  workspace: 'T0SANDBOX',
  /** The workspace's address, for links. Nothing answers there. */
  url: 'https://sandbox.slack.example/',
  app: 'A0SANDBOX',
  bot: 'U0BOT',
  channel: 'C0ALERTS',
  securityChannel: 'C0SECURITY',
  /** Where the incoming webhook posts. */
  webhookChannel: 'C0WEBHOOK',
  approver: 'U0ALICE',
  secondApprover: 'U0BOB',
  /** A member who may approve nothing. */
  outsider: 'U0MALLORY',
  /** A user group of both approvers. */
  userGroup: 'S0ONCALL',
};

/** The ids spell their names: U0ALICE is alice. */
export const nameOf = (id: string): string => id.replace(/^[A-Z]0/, '').toLowerCase();

/** The product's `slack` config for this workspace. */
export const SLACK_CONFIG = {
  workspaceId: SLACK.workspace,
  channel: SLACK.channel,
  approvers: [SLACK.approver, SLACK.secondApprover],
};

export const SECRETS = { botToken: 'xoxb-sandbox', signingSecret: 'sandbox-signing-secret' };

export interface Rendering {
  text: string;
  blocks: KnownBlock[];
}

export interface Message extends Rendering {
  channel: string;
  ts: string;
  threadTs?: string;
  /** Whether a thread's reply also shows in the channel. */
  broadcast?: boolean;
  /** Earlier renderings, oldest first. */
  edits: Rendering[];
}

/** What the workspace holds. Tests read it, and change it to break things. */
export const createWorkspace = () => ({
  /** Oldest first, thread replies included. */
  messages: [] as Message[],
  ephemerals: [] as (Rendering & { channel: string; user: string })[],
  userGroups: new Map([[SLACK.userGroup, [SLACK.approver, SLACK.secondApprover]]]),
  scopes: ['chat:write', 'usergroups:read', 'channels:read', 'groups:read'],
  /** Slack's error for a channel: `channel_not_found`, `not_in_channel` or `is_archived`. */
  brokenChannels: new Map<string, string>(),
});

export type Workspace = ReturnType<typeof createWorkspace>;
