import { createContext, Script } from 'node:vm';
import { once } from 'es-toolkit';

/** Thrown by `withTimeLimit`. The same input is likely to be as slow the next time. */
export class TooSlowError extends Error {
  override name = 'TooSlowError';
}

// Shared, because each new context costs milliseconds and memory.
const interruptible = once(() => ({ script: new Script('work()'), context: createContext() }));

/**
 * Runs synchronous work, and interrupts it after `limit` milliseconds, even inside a regular expression. No timer
 * can do that. `work` must be pure: it is cut off wherever it is, and its `catch` and `finally` blocks do not run.
 */
export function withTimeLimit<T>(limit: number, work: () => T): T {
  const { script, context } = interruptible();
  context.work = work;
  try {
    return script.runInContext(context, { timeout: limit });
  } catch (error) {
    // The time-out's error comes from the other context, so it is no instance of our `Error`.
    if (Object(error).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new TooSlowError(`It took more than ${limit} ms.`);
  } finally {
    context.work = undefined;
  }
}
