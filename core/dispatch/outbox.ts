import { randomInt } from 'node:crypto';
import { mapValues } from 'es-toolkit';
import { enqueue } from '../aws/queue.ts';
import { retryAfter, slackProblem } from '../channels/slack/client.ts';
import {
  type Delivery,
  type DestinationName,
  type DestinationState,
  destinationNameSchema,
} from '../model/delivery.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { saveDelivery } from '../store/deliveries.ts';
import type { Service } from '../store/service.ts';
import type { Job } from './job.ts';
import type { Round } from './round.ts';

/** Longer than the function's time-out, so a lease never ends while its holder can still send. */
const LEASE = 2 * MINUTE + 10 * SECOND;
const BUSY_WAIT = 10 * SECOND;
const FIRST_RETRY = 10 * SECOND;
const LONGEST_RETRY = 5 * MINUTE;
const MAX_PROBLEM_LENGTH = 500;

/** Has `id` looked at again at `at`. Should this message be lost, the next sweep does it. */
export function wakeAt({ deployment }: Service, id: string, at: number): Promise<void> {
  return enqueue(deployment, 'wake', { kind: 'deliver', id, at }, at - Date.now());
}

function destinationsOf(job: Job): DestinationName[] {
  return destinationNameSchema.options.filter((name) => job.destinations[name]);
}

function lagging(job: Job, delivery: Delivery): DestinationName[] {
  return destinationsOf(job).filter((name) => {
    const state = delivery.destinations[name];
    return state?.delivered !== job.stamp || (state.memo.staleAt ?? Infinity) <= Date.now();
  });
}

function retryDelay(error: unknown, tries: number): number {
  const asked = retryAfter(error);
  // Spread out, so that all that an outage held up does not come back in the same second.
  const spread = randomInt(2 * SECOND);
  return spread + (asked ?? Math.min(FIRST_RETRY * 2 ** (tries - 1), LONGEST_RETRY));
}

/** Never throws: a failure is recorded, and tried again for as long as it takes. */
async function attempt({ log }: Service, job: Job, name: DestinationName): Promise<DestinationState> {
  const before = job.delivery.destinations[name];
  const memo = { ...before?.memo };
  try {
    const again = await job.destinations[name]?.(memo);
    if (typeof again === 'number') return { memo, notBefore: again };
    return { memo, delivered: job.stamp, notBefore: job.pace > 0 ? Date.now() + job.pace : undefined };
  } catch (error) {
    const problem = slackProblem(error).slice(0, MAX_PROBLEM_LENGTH);
    const { since = Date.now(), tries = 0 } = before?.failing ?? {};
    log.warn('Could not deliver', { id: job.delivery.id, destination: name, problem, tries: tries + 1 });
    const notBefore = Date.now() + retryDelay(error, tries + 1);
    return { memo, notBefore, failing: { since, tries: tries + 1, problem } };
  }
}

async function sendUnderLease(
  { service, startBy }: Round,
  job: Job,
  due: DestinationName[],
): Promise<Delivery> {
  const { table } = service;
  const now = Date.now();
  const mayStart = (job.delivery.leasedUntil ?? 0) <= now && now <= startBy;
  const claim = { ...job.delivery, leasedUntil: now + LEASE, expiresAt: job.expiresAt };
  const leased = mayStart && (await saveDelivery(table, claim));
  if (!leased) {
    await wakeAt(service, job.delivery.id, Date.now() + BUSY_WAIT);
    return job.delivery;
  }
  const entries = await Promise.all(
    destinationsOf(job).map(async (name) => {
      const state = due.includes(name) ? await attempt(service, job, name) : leased.destinations[name];
      return [name, state] as const;
    }),
  );
  const released = { ...leased, leasedUntil: undefined, destinations: Object.fromEntries(entries) };
  const saved = await saveDelivery(table, released);
  if (!saved) throw new Error(`The lease on ${leased.id} was lost while sending`);

  // Whoever sets a wait also queues its end, so those who find a destination waiting need do nothing.
  const ends = due.flatMap((name) => saved.destinations[name]?.notBefore ?? []).sort((a, b) => a - b);
  const distinct = ends.filter((at, index) => (ends[index + 1] ?? Infinity) - at > SECOND);
  await Promise.all(distinct.map((at) => wakeAt(service, saved.id, at)));
  return saved;
}

/** Sends whatever is due, as the only writer. With nothing due it makes no call at all. */
export async function deliver(round: Round, job: Job): Promise<Delivery> {
  const now = Date.now();
  const due = lagging(job, job.delivery).filter(
    (name) => (job.delivery.destinations[name]?.notBefore ?? 0) <= now,
  );
  const delivery = due.length > 0 ? await sendUnderLease(round, job, due) : job.delivery;
  if (lagging(job, delivery).length === 0) await job.onDelivered?.(delivery);
  return delivery;
}

/** What is no longer to be sent, such as a notice for a channel that was replaced, stops counting as undelivered. */
export async function withdraw({ table }: Service, delivery: Delivery): Promise<void> {
  const isLeased = (delivery.leasedUntil ?? 0) > Date.now();
  if (isLeased || !Object.values(delivery.destinations).some(({ failing }) => failing)) return;
  const destinations = mapValues(delivery.destinations, (state) => state && { ...state, failing: undefined });
  await saveDelivery(table, { ...delivery, destinations });
}
