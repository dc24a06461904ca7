import pMap from 'p-map';
import { describeApprovers, LABELS, SUPERSEDED } from '../../approvals/words.ts';
import { stopped, withRemark } from '../../model/approval-state.ts';
import { errorName } from '../../model/errors.ts';
import type { Note } from '../../model/history.ts';
import type { Job, Verdict } from '../../model/job.ts';
import type { Approval } from '../../model/remedy.ts';
import { deletePayload } from '../../store/payloads.ts';
import { releaseLease, verify } from '../lease.ts';
import { tryStore } from '../stores/attempt.ts';
import { parkStore } from '../stores/pending.ts';
import { memberRefs, shareOneSource } from '../targets.ts';
import { recordOutcome } from './attempt.ts';
import { failed, move, nameOf, type Rollout, type Step } from './move.ts';

function noteOf({ approval }: Rollout, job: Job, { result, why }: Verdict): Note {
  return {
    type: 'remedy',
    summary: `${LABELS[approval.action]}: ${result}. ${why}`,
    actor: describeApprovers(approval),
    desiredHash: job.target.desiredHash,
    approvalId: approval.id,
    commandId: job.commandId,
  };
}

function tallied({ manifest }: Rollout, job: Job, verdict: Verdict, parked: boolean) {
  return (approval: Approval, now: number): Approval => {
    const { result, why, superseded } = verdict;
    const counts = { ...approval.counts, [result]: approval.counts[result] + 1 };
    const stores = { ...approval.stores, waiting: approval.stores.waiting + Number(parked) };
    const next = { ...approval, counts, stores, detail: undefined };
    if (result === 'done') return next;
    const remarked = withRemark(next, { about: nameOf(job), why, failed: result === 'failed' });
    const allSuperseded = superseded && shareOneSource(manifest.targets);
    return allSuperseded ? stopped(remarked, { as: 'superseded', why: SUPERSEDED }, now) : remarked;
  };
}

/** The receipt, then a fresh read, and only then the lease: a finding closes on what was seen, not on our word. */
export const close: Step = async (rollout, job) => {
  const { service, approval } = rollout;
  const { target, approvalId } = job;
  const verdict = job.verdict ?? failed('It ended without a result.');
  const warn = (message: string) => (error: unknown) =>
    service.log.warn(message, { approvalId, error: errorName(error) });
  const members = memberRefs(target);

  if (approval.action !== 'store' && approval.action !== 'refresh') {
    await deletePayload(service.deployment, job).catch(warn('A payload is left for the bucket to expire'));
    await recordOutcome(rollout, job);
  }
  const touched = job.sentAt ?? job.launchTime ?? job.refresh;
  const instanceIds = members.map(({ instanceId }) => instanceId);
  if (touched) await verify(service, target, instanceIds);
  const notes = [noteOf(rollout, job, verdict)];
  await pMap(members, (member) => releaseLease(service, member, approvalId, notes), { concurrency: 4 });

  const parked =
    verdict.result === 'done' && (approval.action === 'store' || approval.action === 'run-and-store');
  const alongside = parked ? [await parkStore(service, approvalId, target)] : [];
  const editApproval = tallied(rollout, job, verdict, parked);
  const closed = await move(rollout, job, 'closed', {}, { alongside, editApproval });
  if (parked) await tryStore(service, target).catch(warn('A store is left for the next sweep'));
  return closed;
};
