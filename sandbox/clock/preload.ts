// Loaded first in each function and CLI process. It shifts `Date` to the sandbox's clock; timers stay real.
import { readFileSync } from 'node:fs';
import { getEnvironmentData } from 'node:worker_threads';

const file = process.env.SANDBOX_CLOCK_FILE;
if (!file) throw new Error('SANDBOX_CLOCK_FILE is not set');

const realNow = Date.now;
const shared = getEnvironmentData(file) as Float64Array | undefined;
const now = () => realNow() + (shared?.[0] ?? Number(readFileSync(file, 'utf8')));

Date.now = now;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) =>
    Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
});
