import { clamp, memoize } from 'es-toolkit';
import { createPace, type Pace } from '../aws/pace.ts';
import type { Config } from '../model/config.ts';

type Rate = Pick<Config, 'readsPerSecond'>;

/** How many invocations consume one queue at once. They share `readsPerSecond`. */
const WORKERS = 2;

export const readsPerWorker = ({ readsPerSecond }: Rate): number => readsPerSecond / WORKERS;

// Shared by all batches of a warm function, so that each does not start with a full bucket.
const sharedPace = memoize(createPace);

export const paceOf = (rate: Rate): Pace => sharedPace(readsPerWorker(rate));

const sharedConsolePace = memoize(createPace);

export const consolePaceOf = (rate: Rate): Pace => sharedConsolePace(readsPerWorker(rate));

const readableIn = (seconds: number, rate: Rate, most: number): number =>
  clamp(Math.floor(seconds * readsPerWorker(rate)), 1, most);

/** The `check` function takes ten hints at once, and must read all their instances well within its time-out. */
export const instancesPerHint = (rate: Rate): number => readableIn(5, rate, 25);

/** The `sweep` function takes one page of instances at a time. */
export const instancesPerPage = (rate: Rate): number => readableIn(60, rate, 200);
