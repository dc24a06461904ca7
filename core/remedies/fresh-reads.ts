import { describeGroup, replaceableMembers } from '../aws/groups.ts';
import { checkInstances } from '../findings/check.ts';
import { errorName } from '../model/errors.ts';
import type { InstanceRef } from '../model/instance.ts';
import type { Job } from '../model/job.ts';
import type { Target } from '../model/remedy.ts';
import type { Row } from '../model/row.ts';
import type { Scope } from '../model/scope.ts';
import { SECOND } from '../model/time.ts';
import { readRow } from '../store/rows.ts';
import type { Service } from '../store/service.ts';
import { type Effect, timeInPhase } from './job.ts';
import { readMemberRows } from './members.ts';

/** The row after reading the instance and its desired version anew. */
export async function freshRow(service: Service, ref: InstanceRef): Promise<Row | undefined> {
  await checkInstances(service, ref, [ref.instanceId], { fresh: true });
  return readRow(service.table, ref);
}

/** A job enters a phase straight after a fresh read. One that has been held up since must read again. */
export function currentRow(service: Service, job: Job): Promise<Row | undefined> {
  const heldUp = timeInPhase(job) > 2 * SECOND || job.sentAt !== undefined;
  return heldUp ? freshRow(service, job.target) : readRow(service.table, job.target);
}

/** The members that the target's group has now and that a refresh would replace, each checked anew. */
export async function freshMembers(
  service: Service,
  target: Target,
): Promise<Pick<Effect, 'rows' | 'members'>> {
  const group = target.group && (await describeGroup(target, target.group.name));
  const members = group ? replaceableMembers(group) : [];
  await checkInstances(service, target, members);
  return { members, rows: await readMemberRows(service.table, target, members) };
}

/** The read that lets a finding close. If it fails, the finding stays open until the next one. */
export async function verify(service: Service, scope: Scope, instanceIds: string[]): Promise<void> {
  try {
    await checkInstances(service, scope, instanceIds, { fresh: true });
  } catch (error) {
    service.log.warn('Could not check after a remedy', { instanceIds, error: errorName(error) });
  }
}
