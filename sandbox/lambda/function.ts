import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { SECOND } from '../clock/clock.ts';
import { COMPILE_CACHE, projectPath } from '../support/paths.ts';
import type { Job, Report } from './worker.ts';

/** A cold start on a busy machine can outlast a short timeout that is ample on Lambda. */
const MIN_TIMEOUT_MS = 60 * SECOND;

export interface FunctionSettings {
  /** The bundle's name: `check`, `sweep`... */
  name: string;
  arn: string;
  /** As in the template: `index.handler`. */
  handler: string;
  timeoutSeconds: number;
  memoryMb: number;
  /** How long an execution may last, if the function is durable. */
  durableSeconds?: number;
  hasUrl: boolean;
  env: Record<string, string>;
}

export interface Invocation {
  name: string;
  event: unknown;
  result?: unknown;
  /** Set when the function threw, timed out or was killed. */
  error?: string;
  /** Real time, a cold start included. */
  durationMs: number;
}

export interface Journal {
  logs: { name: string; line: string }[];
  invocations: Invocation[];
}

/** Runs a built bundle in worker threads, which stay warm between invocations as on Lambda. */
export function createFunction({ logs, invocations }: Journal, settings: FunctionSettings) {
  const { name, arn } = settings;
  const functionName = arn.replace(/.*:/, '');
  const [file, exportName] = settings.handler.split('.');
  let dist = projectPath('dist');
  const idle = new Set<Worker>();
  const busy = new Map<Worker, (outcome: Pick<Invocation, 'result' | 'error'>) => void>();

  function startWorker() {
    const worker = new Worker(new URL('worker.ts', import.meta.url), {
      workerData: { file: pathToFileURL(join(dist, 'lambdas', name, `${file}.mjs`)).href, exportName },
      execArgv: [],
      env: {
        ...settings.env,
        ...COMPILE_CACHE,
        TZ: 'UTC',
        AWS_LAMBDA_FUNCTION_NAME: functionName,
        AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(settings.memoryMb),
        AWS_LAMBDA_INITIALIZATION_TYPE: 'on-demand',
      },
    });
    worker.on('message', (report: Report) => {
      if ('log' in report) logs.push({ name, line: report.log });
      else busy.get(worker)?.(report);
    });
    worker.on('error', (error: Error) => void kill(worker, error.stack ?? String(error)));
    return worker;
  }

  async function kill(worker: Worker, error: string) {
    const finish = busy.get(worker);
    busy.delete(worker);
    idle.delete(worker);
    await worker.terminate();
    finish?.({ error });
  }

  async function invoke(event: unknown): Promise<Invocation> {
    const [worker = startWorker()] = idle;
    const started = performance.now();
    const timeoutMs = settings.timeoutSeconds * SECOND;
    const timer = setTimeout(() => kill(worker, 'Task timed out'), Math.max(timeoutMs, MIN_TIMEOUT_MS));
    const context = {
      functionName,
      functionVersion: '1',
      invokedFunctionArn: arn,
      memoryLimitInMB: String(settings.memoryMb),
      awsRequestId: randomUUID(),
    };
    idle.delete(worker);
    const outcome = await new Promise<Pick<Invocation, 'result' | 'error'>>((resolve) => {
      busy.set(worker, resolve);
      worker.postMessage({ event, context, timeoutMs } satisfies Job);
    });
    clearTimeout(timer);
    if (busy.delete(worker)) idle.add(worker);
    if (outcome.error) logs.push({ name, line: outcome.error });
    const invocation = { name, event, ...outcome, durationMs: performance.now() - started };
    invocations.push(invocation);
    return invocation;
  }

  const killAll = async (workers: Worker[]) =>
    void (await Promise.all(workers.map((worker) => kill(worker, 'Killed'))));

  return {
    ...settings,
    invoke,
    /** Whether a name or ARN, qualified or not, means this function. */
    answersTo: (reference: string) => reference.replace(/.*:function:/, '').split(':')[0] === functionName,
    /** Kills the invocations that are running. */
    crash: () => killAll([...busy.keys()]),
    /** Kills every thread, so that the next invocation starts cold. */
    reset: () => killAll([...busy.keys(), ...idle]),
    /** Runs the bundle in another build's `dist` folder from now on, or today's again. */
    useBuild(folder = projectPath('dist')) {
      dist = folder;
      return killAll([...busy.keys(), ...idle]);
    },
    /** The warm threads, for measuring their CPU time and heap. */
    threads: () => [...idle],
  };
}

export type LambdaFunction = ReturnType<typeof createFunction>;
