import pMap from 'p-map';
import { describeApprovers, LABELS } from '../../approvals/words.ts';
import { stopped, withRemark } from '../../model/approval-state.ts';
import { errorName } from '../../model/errors.ts';
import type { Note } from '../../model/history.ts';
import type { Job, JobVerdict } from '../../model/job.ts';
import type { Approval } from '../../model/remedy.ts';
import { verify } from '../../remedies/fresh-reads.ts';
import { failed, type JobContext, move, type Step, SUPERSEDED } from '../../remedies/job.ts';
import { memberRefs, shareOneSource, targetName } from '../../remedies/targets.ts';
import { releaseLease } from '../lease.ts';
import { parkStore } from '../pending-stores/records.ts';
import { tryStore } from '../pending-stores/write.ts';
import { stepsOf } from './steps.ts';

function noteOf({ approval }: JobContext, job: Job, { result, why }: JobVerdict): Note {
  return {
    type: 'remedy',
    summary: `${LABELS[approval.action]}: ${result}. ${why}`,
    actor: describeApprovers(approval),
    desiredHash: job.target.desiredHash,
    approvalId: approval.id,
    commandId: job.commandId,
  };
}

function tallied({ manifest }: JobContext, job: Job, verdict: JobVerdict, parked: boolean) {
  return (approval: Approval, now: number): Approval => {
    const { result, why } = verdict;
    const counts = { ...approval.counts, [result]: approval.counts[result] + 1 };
    const stores = { ...approval.stores, waiting: approval.stores.waiting + Number(parked) };
    const next = { ...approval, counts, stores, detail: undefined };
    if (result === 'done') return next;
    const remarked = withRemark(next, { about: targetName(job.target), why, failed: result === 'failed' });
    if (!shareOneSource(manifest.targets)) return remarked;
    // What was said of one target's version then holds for all that are left.
    if (verdict.superseded) return stopped(remarked, { as: 'superseded', why: SUPERSEDED.why }, now);
    return verdict.calledOff ? stopped(remarked, { as: 'cancelled', why }, now) : remarked;
  };
}

/** Records the outcome, reads the instance anew and only then gives up the lease, so a finding closes on what was seen. */
export const close: Step = async (context, job) => {
  const { service, remedy } = context;
  const steps = await stepsOf(remedy);
  const { target, approvalId } = job;
  const verdict = job.verdict ?? failed('It ended without a result.');
  const warn = (message: string) => (error: unknown) =>
    service.log.warn(message, { approvalId, error: errorName(error) });
  const members = memberRefs(target);

  await steps.finish?.(context, job);
  // A job that the gate turned away has just been read, but one that got further may have changed its instances.
  const touched = verdict.result !== 'skipped' || (job.sentAt ?? job.launchTime ?? job.refresh) !== undefined;
  const instanceIds = members.map(({ instanceId }) => instanceId);
  if (touched) await verify(service, target, instanceIds);
  const notes = [noteOf(context, job, verdict)];
  await pMap(members, (member) => releaseLease(service, member, approvalId, notes), { concurrency: 4 });

  const parked = verdict.result === 'done' && steps.leavesPendingStore === true;
  const alongside = parked ? [await parkStore(service, approvalId, target)] : [];
  const editApproval = tallied(context, job, verdict, parked);
  const closed = await move(context, job, 'closed', {}, { alongside, editApproval });
  if (parked) await tryStore(service, target).catch(warn('A store is left for the next sweep'));
  return closed;
};
