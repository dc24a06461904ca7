import { partition, uniq } from 'es-toolkit';
import pMap from 'p-map';
import { enqueue } from '../aws/queue.ts';
import type { Delivery } from '../model/delivery.ts';
import { errorMessage, errorName } from '../model/errors.ts';
import { SECOND } from '../model/time.ts';
import { advanceApproval } from '../rollout/start.ts';
import { APPROVALS_PARTITION, readApproval, readApprovals } from '../store/approvals.ts';
import { listDeliveries, newDelivery, readDelivery } from '../store/deliveries.ts';
import { GROUPS_PARTITION, listGroups, readGroup } from '../store/groups.ts';
import type { Service } from '../store/service.ts';
import type { Key } from '../store/table.ts';
import { approvalJob } from './approval-job.ts';
import { isSerious } from './delivery-timing.ts';
import { groupJob } from './group-job.ts';
import { approvalDeliveryId, groupDeliveryId, type Job } from './job.ts';
import { noticeJobs, summaryJob } from './notices.ts';
import { deliver, wakeAt, withdraw } from './outbox.ts';
import { type Round, startRound } from './round.ts';
import { isInUse } from './routes.ts';

const FEW_AT_A_TIME = { concurrency: 4 };
const RETRY_AFTER_FAULT = 10 * SECOND;

function logFault({ log }: Service, id: string, error: unknown): void {
  log.error('Dispatch failed', { id, errorName: errorName(error), errorMessage: errorMessage(error) });
}

async function allJobs(round: Round): Promise<Job[]> {
  const { table } = round.service;
  const deliveries = new Map((await listDeliveries(table)).map((delivery) => [delivery.id, delivery]));
  const deliveryOf = (id: string): Delivery => deliveries.get(id) ?? newDelivery(id);
  const [groups, approvals] = await Promise.all([listGroups(table), readApprovals(table)]);
  groups.sort((a, b) => Number(isSerious(b.cause)) - Number(isSerious(a.cause)));
  return [
    ...(await Promise.all(
      groups.map((group) => groupJob(round, group, deliveryOf(groupDeliveryId(group.id)))),
    )),
    ...approvals.map((approval) => approvalJob(round, approval, deliveryOf(approvalDeliveryId(approval.id)))),
    ...(await noticeJobs(round, groups, deliveries)),
  ];
}

async function noticeOf(round: Round, id: string): Promise<Job | undefined> {
  const [kind, channel = ''] = id.split('#');
  // A channel other than the default has a summary only because an inherited finding asked for one.
  if (kind === 'summary' && isInUse(round.service.config, channel)) return summaryJob(round, channel);
  return (await allJobs(round)).find(({ delivery }) => delivery.id === id);
}

export async function deliverOne(round: Round, id: string): Promise<void> {
  const { table } = round.service;
  const [kind, key = ''] = id.split('#');
  const delivery = await readDelivery(table, id);
  if (kind === 'group') {
    const [group] = await Promise.all([readGroup(table, key), round.sweepState()]);
    if (group) await deliver(round, await groupJob(round, group, delivery));
  } else if (kind === 'approval') {
    const approval = await readApproval(table, key);
    if (approval) await deliver(round, approvalJob(round, approval, delivery));
  } else {
    const notice = await noticeOf(round, id);
    await (notice ? deliver(round, notice) : withdraw(round.service, delivery));
  }
}

/** Delivers all that lags, and says how many messages are still undelivered. */
export async function deliverAll(service: Service): Promise<number> {
  const round = startRound(service);
  const isStuck = async (job: Job): Promise<boolean> => {
    try {
      const { destinations } = await deliver(round, job);
      return Object.entries(destinations).some(([name, { failing }]) => failing && name in job.destinations);
    } catch (error) {
      logFault(service, job.delivery.id, error);
      return true;
    }
  };
  // Summaries first, since inherited findings wait for their threads.
  const [summaries, others] = partition(await allJobs(round), ({ delivery }) =>
    delivery.id.startsWith('summary#'),
  );
  const stuck = [
    ...(await pMap(summaries, isStuck, FEW_AT_A_TIME)),
    ...(await pMap(others, isStuck, FEW_AT_A_TIME)),
  ];
  return stuck.filter(Boolean).length;
}

/** Follows a batch of the table's stream. One item's fault must not hold up the shard, so it goes to the queue. */
export async function followChanges(service: Service, keys: Key[]): Promise<void> {
  const round = startRound(service);
  const changed = (name: string) => uniq(keys.filter(({ pk }) => pk === name).map(({ sk }) => sk));
  const approvals = changed(APPROVALS_PARTITION);

  const advance = (id: string) =>
    advanceApproval(service, id).catch(async (error: unknown) => {
      logFault(service, id, error);
      await enqueue(service.deployment, 'wake', { kind: 'tend' }, RETRY_AFTER_FAULT);
    });
  const send = (id: string) =>
    deliverOne(round, id).catch(async (error: unknown) => {
      logFault(service, id, error);
      await wakeAt(service, id, Date.now() + RETRY_AFTER_FAULT);
    });
  await Promise.all([
    pMap(changed(GROUPS_PARTITION).map(groupDeliveryId), send, FEW_AT_A_TIME),
    pMap(approvals, advance, FEW_AT_A_TIME).then(() =>
      pMap(approvals.map(approvalDeliveryId), send, FEW_AT_A_TIME),
    ),
  ]);
}
