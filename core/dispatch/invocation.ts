import { once } from 'es-toolkit';
import type { Delivery } from '../model/delivery.ts';
import { MINUTE } from '../model/time.ts';
import type { Service } from '../store/service.ts';
import { readSweepState, type SweepState } from '../store/sweeps.ts';
import { type Fleet, readFleet } from './fleet.ts';

/** What the deliveries of one invocation of `dispatch` share. Each part is read at most once, and only if needed. */
export interface Invocation {
  service: Service;
  /** Sends that have not begun by then are left to another invocation, so that none is cut off. */
  startBy: number;
  sweepState: () => Promise<SweepState>;
  fleet: () => Promise<Fleet>;
  /** The deliveries of the first sweep's summaries, by id. */
  summaries: Map<string, Promise<Delivery>>;
  /** Milliseconds spent on diffs so far. Nothing else can be sent during one. */
  diffTime: number;
}

export function startInvocation(service: Service): Invocation {
  return {
    service,
    startBy: Date.now() + MINUTE,
    sweepState: once(() => readSweepState(service.table)),
    fleet: once(() => readFleet(service)),
    summaries: new Map(),
    diffTime: 0,
  };
}
