import { controlsFor, needsAttention } from '../approvals/progress.ts';
import { LABELS } from '../approvals/words.ts';
import { counted } from '../model/plural.ts';
import type { Approval } from '../model/remedy.ts';
import { commandLine } from './alert-wording.ts';

// Plain text about an approval, for every destination.

export interface Command {
  purpose: string;
  line: string;
}

export const waitsForPerson = ({ state }: Approval): boolean =>
  state === 'needs-second' || state === 'needs-continue';

export const scope = ({ action, total }: Approval): string =>
  counted(total, action === 'refresh' ? 'group' : 'instance');

const STATE_WORDS: Partial<Record<Approval['state'], string>> = {
  'needs-second': 'needs a second approver',
  'needs-continue': 'waits for Continue',
};

/** A failed rollout is still `running` until the instances under way have finished. */
export function approvalTitle(approval: Approval): string {
  const state = needsAttention(approval) ? 'failed' : (STATE_WORDS[approval.state] ?? approval.state);
  return `${LABELS[approval.action]} for ${scope(approval)}: ${state}`;
}

/** Two approvers must be of one kind, so a button and a command line cannot second each other. */
export const awaitsCommand = ({ state, approvers }: Approval): boolean =>
  state === 'needs-second' && approvers.some(({ kind }) => kind === 'iam');

/** The command lines that do what its buttons do. */
export function approvalCommands(approval: Approval, homeRegion: string): { goOn?: Command; stop?: Command } {
  const available = controlsFor(approval);
  const command = (purpose: string, name: string, ...flags: string[]): Command => {
    return { purpose, line: commandLine(homeRegion, name, approval.id, ...flags) };
  };
  const stop = available.cancel ? command('To stop', 'cancel') : undefined;
  if (available.continue) return { goOn: command('To go on', 'approve', '--continue'), stop };
  if (!available.second) return { stop };
  const purpose = awaitsCommand(approval)
    ? 'To approve too'
    : 'To approve without Slack, two people each run';
  return { goOn: command(purpose, 'approve'), stop };
}
