// One execution environment of a function: it loads the built bundle and runs an event at a time.
import '../clock/preload.ts';
import { flushCompileCache } from 'node:module';
import { parentPort, workerData } from 'node:worker_threads';

export interface Job {
  event: unknown;
  context: Record<string, string>;
  timeoutMs: number;
}

export type Report = { log: string } | { result: unknown } | { error: string };

const report = (message: Report) => parentPort?.postMessage(message);

// Logs share the port with results, so that they always arrive first.
for (const stream of [process.stdout, process.stderr]) {
  stream.write = (text: string | Uint8Array) => {
    report({ log: Buffer.from(text).toString().trimEnd() });
    return true;
  };
}

const handler = (await import(workerData.file))[workerData.exportName];
// A worker ends by being terminated, which would not save the cache.
flushCompileCache();

parentPort?.on('message', async ({ event, context, timeoutMs }: Job) => {
  const deadline = performance.now() + timeoutMs;
  const getRemainingTimeInMillis = () => Math.round(deadline - performance.now());
  try {
    const result = await handler(event, { ...context, getRemainingTimeInMillis });
    report({ result: JSON.parse(JSON.stringify(result ?? null)) });
  } catch (error) {
    report({ error: error instanceof Error ? (error.stack ?? error.message) : String(error) });
  }
});
