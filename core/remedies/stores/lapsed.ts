import { memoize } from 'es-toolkit';
import { refKey } from '../../model/instance.ts';
import type { PendingStore } from '../../model/job.ts';
import { readApproval } from '../../store/approvals.ts';
import { readRows } from '../../store/rows.ts';
import type { Service } from '../../store/service.ts';
import { storeEnding } from './ending.ts';
import { endStore } from './pending.ts';

/** Few enough to fit in one invocation. One that lingers does no harm: each is checked again before a write. */
const LOT = 100;

/** Ends the stores that are over, going by the table alone. True if one of the others has its instance stopped. */
export async function endLapsedStores(service: Service, stores: PendingStore[]): Promise<boolean> {
  const found = await readRows(
    service.table,
    stores.map(({ target }) => target),
  );
  const rows = new Map(found.map((row) => [refKey(row.instance), row]));
  const approvalOf = memoize((id: string) => readApproval(service.table, id));
  let ended = 0;
  let anyStopped = false;
  for (const pending of stores) {
    const row = rows.get(refKey(pending.target));
    const ending = storeEnding(service.config, pending, await approvalOf(pending.approvalId), row);
    if (!ending) anyStopped ||= row?.instance.state === 'stopped';
    else if (ended++ < LOT) await endStore(service, pending, ending);
  }
  return anyStopped;
}
