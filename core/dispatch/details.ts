import { within } from '../aws/patience.ts';
import { type AlertDetails, isUrgent, showsDiff } from '../channels/alert-view.ts';
import { newcomers } from '../channels/delivery-timing.ts';
import { isSensitive } from '../checks/sensitive.ts';
import type { Checkpoint } from '../model/delivery.ts';
import { errorMessage } from '../model/errors.ts';
import { HOUR, MINUTE, SECOND } from '../model/time.ts';
import { readRow } from '../store/rows.ts';
import { readChoices } from './choices.ts';
import { readDifference } from './difference.ts';
import type { Invocation } from './invocation.ts';
import type { Snapshot } from './snapshot.ts';

const RETRY_MISSING_PARTS = MINUTE;

/** How long a message waits for a part. Remedies for thousands of instances take a while, but urgent news cannot. */
const PATIENCE = { urgent: 10 * SECOND, otherwise: 45 * SECOND };

/** An alert with no open finding to go by keeps the evidence that it had, and its instance may have become sensitive since. */
async function isWithheld(
  { service }: Invocation,
  { alert: { evidence }, reported }: Snapshot,
): Promise<boolean> {
  if (!evidence?.actual) return false;
  if (evidence.sensitive || reported.length > 0) return evidence.sensitive === true;
  const row = await readRow(service.table, evidence.instance);
  return row !== undefined && isSensitive(row.knowledge);
}

/**
 * The diff and the choices. If either fails or is slow, the alert goes out without it.
 * The checkpoint gets the time at which to render the message again, for a missing part or for new buttons.
 */
export async function readDetails(
  invocation: Invocation,
  snapshot: Snapshot,
  checkpoint: Checkpoint,
): Promise<AlertDetails> {
  const { service } = invocation;
  const { alert } = snapshot;
  const isUrgentNews = isUrgent(alert.cause) && newcomers(alert, checkpoint).length > 0;
  const failed: string[] = [];
  const prepare = <T>(part: string, work: Promise<T>) =>
    within(isUrgentNews ? PATIENCE.urgent : PATIENCE.otherwise, () => work).catch((error: unknown) => {
      service.log.warn('Could not prepare part of an alert', {
        id: alert.id,
        part,
        problem: errorMessage(error),
      });
      failed.push(part);
      return undefined;
    });
  const readDiff = async () =>
    (await isWithheld(invocation, snapshot))
      ? ('withheld' as const)
      : readDifference(invocation, alert, checkpoint);
  const [difference, choices] = await Promise.all([
    showsDiff(alert) ? prepare('diff', readDiff()) : undefined,
    prepare('remedies', readChoices(service, snapshot)),
  ]);

  // A manifest has at least half of its life ahead when it is put on a button.
  const renewAt = Date.now() + (service.config.expiry.buttonHours * HOUR) / 3;
  checkpoint.staleAt = choices?.offered.some(({ manifestId }) => manifestId) ? renewAt : undefined;
  if (failed.length > 0) checkpoint.staleAt = Date.now() + RETRY_MISSING_PARTS;
  if (difference === 'too-slow') return { choices, unavailable: ['diff', ...failed] };
  return { difference, choices, unavailable: failed.sort() };
}
