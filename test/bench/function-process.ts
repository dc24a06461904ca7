// One function in a process of its own, so that its CPU time and peak memory are the operating system's figures.
import '../../sandbox/clock/preload.ts';
import { readFileSync } from 'node:fs';

/** `maxRSS` would not do: Linux starts it at the size of the parent process, which holds the simulated fleet. */
function peakMb(): number {
  const [, kilobytes] = /^VmHWM:\s*(\d+) kB$/m.exec(readFileSync('/proc/self/status', 'utf8')) ?? [];
  if (!kilobytes) throw new Error('Linux did not give the peak resident size');
  return Number(kilobytes) / 1024;
}

const { handler } = await import(String(process.argv[2]));

process.on('message', async ({ event, context, timeoutMs }) => {
  const deadline = performance.now() + timeoutMs;
  const getRemainingTimeInMillis = () => Math.round(deadline - performance.now());
  const outcome = await handler(event, { ...context, getRemainingTimeInMillis }).then(
    (result: unknown) => ({ result }),
    (error: unknown) => ({ error: String(error) }),
  );
  process.send?.({ outcome, usage: process.resourceUsage(), peakMb: peakMb() });
});

process.on('disconnect', () => process.exit());
