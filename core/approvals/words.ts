import { mapValues } from 'es-toolkit';
import { type Action, type Approval, describeApprover, isRemedy, type Remedy } from '../model/remedy.ts';
import { isoTime } from '../model/time.ts';
import { DEFINITIONS } from '../remedies/definitions.ts';
import type { Pause } from '../store/pause.ts';

export const LABELS: Record<Action, string> = {
  ...mapValues(DEFINITIONS, ({ label }) => label),
  accept: 'Accept',
  snooze: 'Snooze',
};

export const COSTS: Record<Remedy, string> = mapValues(DEFINITIONS, ({ cost }) => cost);

export function describeApprovers({ approvers }: Approval): string {
  return approvers.map(describeApprover).join(' and ');
}

export function describePause({ by, at, reason }: Pause): string {
  return `${by} paused all remedies at ${isoTime(at)}${reason ? ` (${reason})` : ''}.`;
}

/** What an approval of this action counts. */
export const targetNoun = (action: Action): string =>
  isRemedy(action) ? DEFINITIONS[action].actsOn : 'instance';

/** True for a remedy that takes instances down. It is never applied unasked, and its button is red. */
export const isDisruptive = (action: Action): boolean => isRemedy(action) && DEFINITIONS[action].disruptive;
