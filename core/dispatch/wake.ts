import * as z from 'zod';
import { maintainApprovals } from '../rollout/maintain-approvals.ts';
import { redrawAlert } from '../store/deliveries.ts';
import { deliverAll, deliverOne } from './dispatch.ts';
import type { Invocation } from './invocation.ts';
import { wakeAt } from './outbox.ts';

/** The messages of the wake queue. Their `kind`s are a stored format: older code sends them too. */
const wakeSchema = z.discriminatedUnion('kind', [
  // A sweep has finished, or a member account has failed, recovered or left:
  // maintain the approvals, and deliver whatever lags.
  z.object({ kind: z.literal('sweep') }),
  // An approval or a pending store is due, a step has failed, or a pause was lifted: maintain the approvals.
  z.object({ kind: z.literal('tend') }),
  // A click found a button out of date: render its alert again.
  z.object({ kind: z.literal('redraw'), groupId: z.string() }),
  // A wait between edits or tries has ended: deliver that one entry.
  z.object({ kind: z.literal('deliver'), id: z.string(), at: z.number() }),
]);

export type Measure = (name: 'UndeliveredAlerts' | 'InstancesLeftStopped', value: number) => void;

/** Follows one message of the wake queue. */
export async function followWake(invocation: Invocation, body: string, measure: Measure): Promise<void> {
  const { service } = invocation;
  const wake = wakeSchema.parse(JSON.parse(body));
  const maintainAndReport = async () =>
    measure('InstancesLeftStopped', (await maintainApprovals(service)).instancesLeftStopped);
  switch (wake.kind) {
    case 'tend':
      return maintainAndReport();
    case 'redraw':
      return redrawAlert(service.table, wake.groupId);
    case 'deliver':
      return wake.at > Date.now() ? wakeAt(service, wake.id, wake.at) : deliverOne(invocation, wake.id);
    case 'sweep': {
      const deliverWhatLags = async () => measure('UndeliveredAlerts', await deliverAll(invocation));
      // Each runs to its end whatever becomes of the other: Lambda would freeze one that was left behind.
      const results = await Promise.allSettled([maintainAndReport(), deliverWhatLags()]);
      const failure = results.find((result) => result.status === 'rejected');
      if (failure) throw failure.reason;
    }
  }
}
