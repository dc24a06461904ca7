import { describeFailure } from '../../aws/failures.ts';
import { type Power, readPower } from '../../aws/power.ts';
import { wasRefused } from '../../aws/refusals.ts';
import type { InstanceRef } from '../../model/instance.ts';
import { type PendingStore, STORE_AFTER_STOP } from '../../model/job.ts';
import type { Row } from '../../model/row.ts';
import { MINUTE } from '../../model/time.ts';
import { readApproval } from '../../store/approvals.ts';
import { readPause } from '../../store/pause.ts';
import { putPendingStore, readPendingStore, tendAfter } from '../../store/pending-stores.ts';
import { readRow } from '../../store/rows.ts';
import type { Service } from '../../store/service.ts';
import { transact } from '../../store/table.ts';
import { freshRow, isLeasedToOther, releaseLease, takeLease, verify } from '../lease.ts';
import { WRITE_SETTLES, writeDesired } from '../write.ts';
import { type StoreEnding, storeEnding } from './ending.ts';
import { endStore } from './pending.ts';

const MAX_TRIES = 3;
const LEASE = 5 * MINUTE;

async function save({ table }: Service, pending: PendingStore): Promise<PendingStore | undefined> {
  const saved = await transact(table, [putPendingStore(table, pending)]);
  return saved ? { ...pending, version: pending.version + 1 } : undefined;
}

/** Since when it has certainly been stopped. Where EC2 does not say, that is our first sight of this stop. */
async function stoppedSince(
  service: Service,
  pending: PendingStore,
  { stoppedAt, launchTime }: Power,
): Promise<number> {
  // A time before the latest start belongs to an earlier stop.
  if (stoppedAt !== undefined && stoppedAt >= launchTime) return stoppedAt;
  if (pending.seenStopped?.launchTime === launchTime) return pending.seenStopped.at;
  await save(service, { ...pending, seenStopped: { at: Date.now(), launchTime } });
  return Date.now();
}

async function write(service: Service, pending: PendingStore): Promise<StoreEnding | undefined> {
  const { target } = pending;
  try {
    const result = await writeDesired(service, target);
    await verify(service, target, [target.instanceId]);
    if (result === 'written') return { as: 'written', why: 'The desired user data was stored.' };
    if (result === 'newer-write')
      return { as: 'dropped', why: 'Not stored: someone else wrote its user data first.' };
    await save(service, { ...pending, tries: 0 });
  } catch (error) {
    if (wasRefused(error) || pending.tries >= MAX_TRIES) {
      return { as: 'failed', why: `Writing the user data ${describeFailure(error)}.` };
    }
    await tendAfter(service, WRITE_SETTLES);
  }
  return undefined;
}

async function isDue(service: Service, pending: PendingStore, row: Row): Promise<boolean> {
  if (row.assessment.status === 'unknown' || isLeasedToOther(row, pending.approvalId)) return false;
  const power = await readPower(pending.target);
  // A hibernated instance resumes rather than boots, and EC2 may refuse to change it.
  if (power.state !== 'stopped' || power.hibernated) return false;
  const quietAt = (await stoppedSince(service, pending, power)) + STORE_AFTER_STOP;
  const wait = Math.max(quietAt, (pending.wroteAt ?? 0) + WRITE_SETTLES) - Date.now();
  if (wait > 0) await tendAfter(service, wait);
  return wait <= 0;
}

/** Writes an instance's pending store if its time has come. Safe to call at any time, and twice at once. */
export async function tryStore(service: Service, ref: InstanceRef): Promise<void> {
  const { table } = service;
  const pending = await readPendingStore(table, ref);
  const known = await readRow(table, ref);
  if (!pending || known?.instance.state !== 'stopped' || (await readPause(table))) return;

  const row = await freshRow(service, ref);
  const lapsed = storeEnding(service.config, pending, await readApproval(table, pending.approvalId), row);
  if (lapsed) return endStore(service, pending, lapsed);
  if (!row || !(await isDue(service, pending, row))) return;

  const claimed = await save(service, { ...pending, wroteAt: Date.now(), tries: pending.tries + 1 });
  if (!claimed || !(await takeLease(service, ref, pending.approvalId, LEASE))) return;
  const ending = await write(service, claimed);
  await (ending ? endStore(service, claimed, ending) : releaseLease(service, ref, pending.approvalId));
}
