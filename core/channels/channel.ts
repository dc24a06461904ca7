import type { Checkpoint, DestinationState } from '../model/delivery.ts';
import type { Approval } from '../model/remedy.ts';
import type { Alert, AlertDetails } from './alert-view.ts';
import type { Overview } from './overview.ts';

/** A send that has to wait gives the time at which to call it again. */
export type SendResult = Promise<number | undefined> | Promise<void>;

/** What the outbox prepares for an alert, only if a channel asks for it. */
export interface AlertExtras {
  /** The diff and the choices. It records in the checkpoint when they will be stale. */
  details(): Promise<AlertDetails>;
  /** Posts the summary of the sweep that found the alert, if need be. Undefined until that sweep has ended. */
  firstSummary(slackChannel: string): Promise<DestinationState | undefined>;
}

/**
 * One way to reach people or programs. Each method is given the current state, perhaps more than once, and sends
 * what is new. Whatever it writes to the checkpoint is saved even if it then throws, so a retry repeats nothing.
 */
export interface Channel {
  sendAlert(alert: Alert, checkpoint: Checkpoint, extras: AlertExtras): SendResult;
  sendApproval(approval: Approval, checkpoint: Checkpoint): SendResult;
  sendOverview?(overview: Overview, checkpoint: Checkpoint): SendResult;
}
