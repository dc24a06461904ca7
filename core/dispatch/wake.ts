import * as z from 'zod';
import { tendApprovals } from '../rollout/maintain-approvals.ts';
import { touchGroup } from '../store/deliveries.ts';
import type { Service } from '../store/service.ts';
import { deliverAll, deliverOne } from './dispatch.ts';
import { wakeAt } from './outbox.ts';
import { startRound } from './round.ts';

const wakeSchema = z.discriminatedUnion('kind', [
  // A sweep has finished.
  z.object({ kind: z.literal('sweep') }),
  // Something that remedies were waiting for is due.
  z.object({ kind: z.literal('tend') }),
  // A click found a button out of date.
  z.object({ kind: z.literal('redraw'), groupId: z.string() }),
  // A wait between edits or tries has ended.
  z.object({ kind: z.literal('deliver'), id: z.string(), at: z.number() }),
]);

export type Measure = (name: 'UndeliveredAlerts' | 'InstancesLeftStopped', value: number) => void;

/** Follows one message of the wake queue. */
export async function followWake(service: Service, body: string, measure: Measure): Promise<void> {
  const wake = wakeSchema.parse(JSON.parse(body));
  const tend = async () =>
    measure('InstancesLeftStopped', (await tendApprovals(service)).instancesLeftStopped);
  switch (wake.kind) {
    case 'tend':
      return tend();
    case 'redraw':
      return touchGroup(service.table, wake.groupId);
    case 'deliver':
      return wake.at > Date.now()
        ? wakeAt(service, wake.id, wake.at)
        : deliverOne(startRound(service), wake.id);
    case 'sweep': {
      const redrive = async () => measure('UndeliveredAlerts', await deliverAll(service));
      // Each runs to its end whatever becomes of the other: Lambda would freeze one that was left behind.
      const results = await Promise.allSettled([tend(), redrive()]);
      const failure = results.find((result) => result.status === 'rejected');
      if (failure) throw failure.reason;
    }
  }
}
