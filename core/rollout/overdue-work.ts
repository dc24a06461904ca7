import { shuffle } from 'es-toolkit';
import { readPower, startInstance } from '../aws/power.ts';
import { errorName } from '../model/errors.ts';
import type { OwedStart } from '../model/job.ts';
import { MINUTE } from '../model/time.ts';
import { deleteOwedStart, listOwedStarts } from '../store/owed-starts.ts';
import { listPendingStores, maintainAfter } from '../store/pending-stores.ts';
import { readRows } from '../store/rows.ts';
import type { Service } from '../store/service.ts';
import { transact } from '../store/table.ts';
import { tryStore } from './pending-stores/write.ts';

const STORES_PER_EXECUTION = 100;

/** Starts an instance that we stopped. This only undoes our own effect, so neither the gate nor a pause holds it back. */
async function recoverStart({ table }: Service, owed: OwedStart): Promise<void> {
  const { state } = await readPower(owed);
  if (state === 'stopped') await startInstance(owed);
  if (state === 'running' || state === 'gone') await transact(table, [deleteOwedStart(table, owed)]);
}

/** The work that belongs to no running rollout: starts that are overdue, and stores whose instance has stopped. */
export async function doOverdueWork(service: Service): Promise<void> {
  const { table, log } = service;
  const report = (message: string, instanceId: string) => (error: unknown) =>
    log.error(message, { instanceId, error: errorName(error) });

  for (const owed of await listOwedStarts(table)) {
    if (owed.dueAt > Date.now()) continue;
    await recoverStart(service, owed).catch(
      report('An instance that we stopped will not start', owed.instanceId),
    );
  }

  const targets = (await listPendingStores(table)).map(({ target }) => target);
  const stopped = (await readRows(table, targets)).filter(({ instance }) => instance.state === 'stopped');
  // Shuffled, so that those which cannot be written yet do not keep the rest waiting.
  for (const { instance } of shuffle(stopped).slice(0, STORES_PER_EXECUTION)) {
    await tryStore(service, instance).catch(report('A store could not be tried', instance.instanceId));
  }
  const left = (await listPendingStores(table)).length;
  if (stopped.length > STORES_PER_EXECUTION && left < targets.length) await maintainAfter(service, MINUTE);
}
