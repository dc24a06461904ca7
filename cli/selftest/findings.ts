import { compact } from 'es-toolkit';
import { nextConsoleRead } from '../../core/checks/boot/facts.ts';
import { acceptFinding } from '../../core/findings/accept.ts';
import { requestChecks } from '../../core/findings/recheck.ts';
import { reportedVerdicts } from '../../core/findings/verdicts.ts';
import { refKey } from '../../core/model/instance.ts';
import { MINUTE } from '../../core/model/time.ts';
import { bootFailureFinder, clearBootFailure } from '../../core/store/boot-failures.ts';
import { deleteOwedStart, listOwedStarts } from '../../core/store/owed-starts.ts';
import { readRows } from '../../core/store/rows.ts';
import type { Service } from '../../core/store/service.ts';
import { transact } from '../../core/store/table.ts';
import { sha256 } from '../../core/userdata/hash.ts';
import { failingScriptOf, RUN_TAG } from './names.ts';
import { rowsIf } from './observe.ts';
import type { Workspace } from './run.ts';

const CHECK_LIMIT = 3 * MINUTE;

/**
 * Closes what outlives the run's terminated instances: a failed or interrupted boot, the memory of the script that
 * failed, and a start that a restart still owes.
 */
export async function closeFindings({ scope, record, waitFor }: Workspace, service: Service): Promise<void> {
  const { table } = service;
  const ids = compact([record.instanceId, ...record.members]);
  if (ids.length === 0) return;
  const refs = ids.map((instanceId) => ({ ...scope, instanceId }));
  // The events may be what is broken.
  await requestChecks(service, scope, ids);
  await waitFor('the deployment to see the instances end', CHECK_LIMIT, () =>
    rowsIf({ service }, refs, ({ ended, knowledge }) => ended && !nextConsoleRead(knowledge)),
  );
  const own = (await readRows(table, refs)).filter(({ instance }) => instance.tags[RUN_TAG] === record.id);
  for (const row of own) {
    for (const { fingerprint } of reportedVerdicts(row))
      await acceptFinding(service, row.instance, { by: 'userdata-drift selftest', fingerprint });
  }
  // A remedy closes the finding of a failed boot, which leaves nothing to accept, but not the failure of its content.
  for (const failure of await bootFailureFinder(service)(sha256(failingScriptOf(record.id)), undefined))
    await clearBootFailure(service, failure, Math.max(Date.now(), failure.failedAt + 1));
  for (const owed of await listOwedStarts(table))
    if (own.some(({ instance }) => refKey(instance) === refKey(owed)))
      await transact(table, [deleteOwedStart(table, owed)]);
}
