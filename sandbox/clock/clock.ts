import { renameSync, writeFileSync } from 'node:fs';
import { setEnvironmentData } from 'node:worker_threads';
import { sortedIndexBy } from 'es-toolkit/compat';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

/** moto rounds its times, so a timer for something that it holds back waits this much longer, and so does a skip. */
export const ROUNDING_MARGIN = 5;

interface Timer {
  due: number;
  run: () => unknown;
}

/**
 * The sandbox's one clock: real time plus an offset that only grows. Other processes read the offset from `file`.
 * Threads share its memory, which they inherit under the file's name.
 */
export function createClock(file: string, startAt?: number) {
  const timers: Timer[] = [];
  let offset = startAt === undefined ? 0 : startAt - Date.now();
  const now = () => Date.now() + offset;
  const shared = new Float64Array(new SharedArrayBuffer(Float64Array.BYTES_PER_ELEMENT)).fill(offset);
  setEnvironmentData(file, shared);
  writeFileSync(file, String(offset));

  function jumpTo(time: number) {
    if (time <= now()) return;
    offset = time - Date.now();
    shared[0] = offset;
    writeFileSync(`${file}.next`, String(offset));
    renameSync(`${file}.next`, file);
  }

  async function runDue() {
    while (timers[0] && timers[0].due <= now()) await timers.shift()?.run();
  }

  return {
    file,
    now,
    runDue,
    /** Runs `run` once the clock has moved on by `delay`. */
    after(delay: number, run: () => unknown) {
      const timer = { due: now() + delay, run };
      const later = sortedIndexBy(timers, { ...timer, due: timer.due + 1 }, ({ due }) => due);
      timers.splice(later, 0, timer);
    },
    /** Moves on by `duration`, stopping at each timer. `atEachStop` runs there and at both ends. */
    async skip(duration: number, atEachStop: () => Promise<void> = runDue) {
      const end = now() + duration + ROUNDING_MARGIN;
      await atEachStop();
      while (timers[0] && timers[0].due <= end) {
        jumpTo(timers[0].due);
        await atEachStop();
      }
      jumpTo(end);
      await atEachStop();
    },
  };
}

export type Clock = ReturnType<typeof createClock>;
