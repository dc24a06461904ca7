import { writeUserDataOnce } from '../../aws/power.ts';
import { readUserData } from '../../aws/user-data.ts';
import { errorName } from '../../model/errors.ts';
import type { Target } from '../../model/remedy.ts';
import { SECOND } from '../../model/time.ts';
import type { Service } from '../../store/service.ts';
import { sha256 } from '../../userdata/hash.ts';
import { loadDesired } from '../content.ts';

/** How long a write whose answer was lost is given to show in a read, before it is tried again. */
export const WRITE_SETTLES = 30 * SECOND;

/**
 * Writes the approved version over exactly the content that the approver saw. EC2 has no conditional write,
 * so the last thing before the write is a read.
 */
export async function writeDesired(
  service: Service,
  target: Target,
): Promise<'written' | 'newer-write' | 'not-stopped'> {
  const bytes = await loadDesired(service, target);
  const live = sha256(await readUserData(target));
  if (live === target.desiredHash) return 'written';
  if (live !== target.storedHash) return 'newer-write';
  try {
    await writeUserDataOnce(target, bytes);
    return 'written';
  } catch (error) {
    if (errorName(error) === 'IncorrectInstanceState') return 'not-stopped';
    throw error;
  }
}
