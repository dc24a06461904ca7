// What an instance's status must be, from the status table and what really happened.
import { uniq } from 'es-toolkit';
import type { Content } from '../contents.ts';
import { type History, type Machine, type Possible, storedAt } from '../truth.ts';
import { desiredAt } from './desired.ts';
import { editVerdicts } from './edits.ts';
import { editIsAccepted } from './quiet.ts';
import { attemptFailed, whatRan } from './ran.ts';

/** The statuses that are right if edits are left aside. */
export function driftVerdicts(history: History, machine: Machine, desired: Content): Possible<string> {
  const { thin } = history.plan;
  const byWhatRan = whatRan(history, machine).map((ran) => {
    if (!thin && storedAt(machine).name !== desired.name)
      return ran === desired.name ? 'patched' : 'outdated';
    if (ran === undefined || ran === desired.name) return 'in-sync';
    return thin ? 'outdated' : 'not-run';
  });
  return attemptFailed(history, machine, desired).flatMap((failed) => (failed ? ['failed'] : byWhatRan));
}

/** The statuses that are right for a live instance. `critical` stands for a `modified` that is. */
export function allowedStatuses(history: History, machine: Machine): Possible<string> {
  const desired = desiredAt(history, machine);
  const edits = editVerdicts(history, machine);
  if (machine.readsDeniedAt) return ['unknown'];
  // A loader is judged against its baseline, which can always be read.
  if (!desired) return uniq(edits.map((edit) => (history.plan.thin && edit !== 'none' ? edit : 'unknown')));
  const drift = driftVerdicts(history, machine, desired);
  const behindAnAcceptedEdit = editIsAccepted(history, machine).includes(true) ? drift : [];
  return uniq([...edits.flatMap((edit) => (edit === 'none' ? drift : [edit])), ...behindAnAcceptedEdit]);
}
