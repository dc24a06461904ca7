import type { Gate } from '../../approvals/gate.ts';
import { openGate } from '../../approvals/gate.ts';
import { refKey } from '../../model/instance.ts';
import type { PendingStore } from '../../model/job.ts';
import type { Row } from '../../model/row.ts';
import { readRows } from '../../store/rows.ts';
import type { Service } from '../../store/service.ts';
import { endStore, type StoreEnding } from './records.ts';

/** Few enough to fit in one invocation. A store that lingers does no harm, as the gate is asked again before a write. */
const ENDED_AT_ONCE = 100;

/** Whether a pending store may be written, must wait, or is over without a write. */
export async function judgeStore(
  gate: Gate,
  { approvalId, target, validUntil }: PendingStore,
  row: Row | undefined,
): Promise<'allowed' | 'wait' | StoreEnding> {
  if (row?.knowledge.stored?.hash === target.desiredHash)
    return { as: 'written', why: 'The desired user data is stored.' };
  const dropped = (why: string): StoreEnding => ({ as: 'dropped', why: `Not stored. ${why}` });
  if (validUntil <= Date.now())
    return dropped('It was not stopped for long enough before the approval ran out.');
  const objection = await gate(approvalId, {
    remedy: 'store',
    target,
    stage: 'outlasting',
    rows: row ? [row] : [],
  });
  if (!objection) return 'allowed';
  return objection.wait ? 'wait' : dropped(objection.why);
}

/** Ends the stores that are over, going by the rows as they are. True if one of the others has its instance stopped. */
export async function endLapsedStores(service: Service, stores: PendingStore[]): Promise<boolean> {
  const found = await readRows(
    service.table,
    stores.map(({ target }) => target),
  );
  const rows = new Map(found.map((row) => [refKey(row.instance), row]));
  const gate = openGate(service);
  let ended = 0;
  let anyStopped = false;
  for (const pending of stores) {
    const row = rows.get(refKey(pending.target));
    const answer = await judgeStore(gate, pending, row);
    if (typeof answer === 'string') anyStopped ||= row?.instance.state === 'stopped';
    else if (ended++ < ENDED_AT_ONCE) await endStore(service, pending, answer);
  }
  return anyStopped;
}
