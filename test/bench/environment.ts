import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setPriority } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { buildSync } from 'esbuild';
import { type Sandbox, SECOND } from '../../sandbox/index.ts';
import type { Invocation } from '../../sandbox/lambda/function.ts';
import { timed } from './result.ts';

interface EnvironmentOptions {
  env?: Record<string, string>;
  onLog?: (line: string) => void;
  /** It gets the processor after the simulated services and the other functions. */
  yields?: boolean;
}

/** One execution environment of a function, as a process whose CPU time and peak memory are measured. */
export function startEnvironment(
  sandbox: Sandbox,
  name: string,
  { env, onLog, yields }: EnvironmentOptions = {},
) {
  const lambda = sandbox.lambda(name);
  // Built first, or Node's TypeScript loader would count towards the memory.
  const outfile = join(sandbox.folder, 'function-process.mjs');
  const entryPoints = [join(import.meta.dirname, 'function-process.ts')];
  if (!existsSync(outfile))
    buildSync({ entryPoints, bundle: true, platform: 'node', format: 'esm', outfile });
  // Lambda sizes the heap from the function's memory, where Node would go by this machine's.
  const heap = [
    `--max-old-space-size=${Math.floor(lambda.memoryMb * 0.85)}`,
    `--max-semi-space-size=${Math.floor(lambda.memoryMb * 0.05)}`,
  ];
  const child = fork(outfile, [resolve('dist/lambdas', name, 'index.mjs')], {
    env: { ...lambda.env, ...env },
    execArgv: heap,
    stdio: onLog ? ['ignore', 'pipe', 'pipe', 'ipc'] : ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  if (yields && child.pid) setPriority(child.pid, 10);
  for (const input of [child.stdout, child.stderr])
    if (input && onLog) createInterface({ input }).on('line', onLog);
  const exited = new AbortController();
  child.on('exit', () => exited.abort(new Error(`The process of ${name} ended`)));
  const reading = { cpuSeconds: 0, peakMb: 0 };

  async function invoke(event: unknown): Promise<Invocation> {
    const context = { functionName: name, invokedFunctionArn: lambda.arn, awsRequestId: name };
    child.send({ event, context, timeoutMs: lambda.timeoutSeconds * SECOND });
    const { value, seconds } = await timed(() => once(child, 'message', { signal: exited.signal }));
    const [{ outcome, usage, peakMb }] = value;
    reading.cpuSeconds = (usage.userCPUTime + usage.systemCPUTime) / 1e6;
    reading.peakMb = peakMb;
    return { name, event, ...outcome, durationMs: seconds * SECOND };
  }
  return { reading, invoke, stop: () => void child.kill() };
}
