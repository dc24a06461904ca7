import { type Action, type Approval, describeApprover, type Remedy } from '../model/remedy.ts';
import { isoTime } from '../model/time.ts';
import type { Pause } from '../store/pause.ts';

export const LABELS: Record<Action, string> = {
  'run-and-store': 'Run now, store at next stop',
  run: 'Run now',
  store: 'Store at next stop',
  restart: 'Restart',
  refresh: 'Refresh the group',
  accept: 'Accept',
  snooze: 'Snooze',
};

export const COSTS: Record<Remedy, string> = {
  'run-and-store':
    'First-boot code runs again as root on a live machine. No restart: the user data is rewritten at the next stop that lasts 10 minutes.',
  run: 'First-boot code runs again as root on a live machine. The stored user data stays as it is.',
  store: 'Nothing runs or restarts. The user data is rewritten at the next stop that lasts 10 minutes.',
  restart:
    'Downtime: the instance is stopped, rewritten and started, and the desired version runs as root if it has not yet.',
  refresh:
    'Every member of the Auto Scaling group is replaced, new before old. What is on their disks is lost.',
};

export const NOT_WATCHED = 'The instance is terminated, or no longer watched.';
export const OTHER_TEAM = 'It belongs to another team now.';
export const SUPERSEDED = 'A newer desired version has been published.';

export function describeApprovers({ approvers }: Approval): string {
  return approvers.map(describeApprover).join(' and ');
}

export function describePause({ by, at, reason }: Pause): string {
  return `${by} paused all remedies at ${isoTime(at)}${reason ? ` (${reason})` : ''}.`;
}

/** What an approval of this action counts. */
export const targetNoun = (action: Action): string => (action === 'refresh' ? 'group' : 'instance');

/** True for a remedy that takes instances down. It is never applied unasked, and its button is red. */
export const isDisruptive = (action: Action): boolean => action === 'restart' || action === 'refresh';
