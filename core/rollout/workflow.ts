import type { DurableContext } from '@aws/durable-execution-sdk-js';
import type { Work } from '../model/job.ts';
import type { Service } from '../store/service.ts';
import { TURNS_PER_EXECUTION, takeTurn } from './execution.ts';
import { doOverdueWork } from './overdue-work.ts';

/**
 * The durable function supplies the clock and the retries. What has been done is kept in the table, so its
 * checkpoints hold only numbers, and a new execution can take over from one that died.
 */
export async function carryOut(
  work: Work,
  durable: Pick<DurableContext, 'step' | 'wait'>,
  connect: () => Promise<Service>,
): Promise<void> {
  if (work.kind === 'chores') {
    await durable.step('overdue', async () => doOverdueWork(await connect()));
    return;
  }
  for (let turn = 1; turn <= TURNS_PER_EXECUTION; turn++) {
    const seconds = await durable.step(`turn-${turn}`, async () =>
      takeTurn(await connect(), work.approvalId, work.leg, turn === TURNS_PER_EXECUTION),
    );
    if (seconds === 0) return;
    await durable.wait(`wait-${turn}`, { seconds });
  }
}
