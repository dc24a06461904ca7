import type { Evidence } from '../model/delivery.ts';
import type { Cause, Member } from '../model/group.ts';
import type { Action, Approval, Remedy } from '../model/remedy.ts';

/** One cause and its instances, as every destination sees it. No content. */
export interface Alert {
  id: string;
  accountId: string;
  homeRegion: string;
  cause: Cause;
  /** Open or not, in the order in which they joined. Never empty. */
  members: Member[];
  evidence?: Evidence;
  /** Who accepted, or snoozed and until when. */
  decisions: { by: string; until?: number }[];
}

/** How the content differs, already masked. */
export interface Difference {
  added: number;
  removed: number;
  secretsOnly: boolean;
  /** When the content runs, as a sentence. */
  timing: string;
  /** Absent when the config keeps content out of Slack. */
  content?: { reasons: string[]; changedKeys: string[]; diff: string };
}

/** Something that a person can decide. */
export interface Choice {
  action: Action;
  label: string;
  cost: string;
  warnings: string[];
  recommended: boolean;
  count: number;
  /** The first few of those instances, for a command line. */
  instanceIds: string[];
  /** Absent when nobody can press a button for it. */
  manifestId?: string;
}

export interface Choices {
  offered: Choice[];
  missing: { remedy: Remedy; why: string }[];
  /** Shell commands, already quoted. */
  advice: string[];
  /** Approvals from this alert that are not over. */
  underWay: Approval[];
  /** Open instances that cannot be read just now, and why. Nothing can be decided on them. */
  unreadable?: { count: number; why: string };
  secondApprover: boolean;
  hasButtons: boolean;
}

export const openMembers = ({ members }: Pick<Alert, 'members'>): Member[] =>
  members.filter(({ left }) => !left);

/** Whether it calls for a mention. */
export const isUrgent = ({ topic, critical }: Cause): boolean => critical === true || topic === 'failed';
