// A hub's functions as processes, behind an endpoint of their own. It answers for the table, the queues and the
// members, and passes the rest to the sandbox: the config, the bucket and the Slack secret. It does not check IAM.
import { Agent } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Clock } from '../../../sandbox/clock/clock.ts';
import { type Call, type Exchange, type Layer, readExchange } from '../../../sandbox/gateway/call.ts';
import { type Callers, createCallers } from '../../../sandbox/gateway/callers.ts';
import { EC2_READS, PARAMETER_READS, rateLimit } from '../../../sandbox/gateway/rate-limit.ts';
import { errorCode } from '../../../sandbox/gateway/replies.ts';
import { tableConflicts } from '../../../sandbox/gateway/table-conflicts.ts';
import { type Sandbox, SECOND } from '../../../sandbox/index.ts';
import { type Reply, send, serve } from '../../../sandbox/support/http.ts';
import { startEnvironment } from '../environment.ts';
import { accountOfKey, createMembers } from './members.ts';
import { createTable } from './table.ts';
import { createTriggers } from './triggers.ts';

/** Modelled, in milliseconds. A write holds its items for all of its time, which is when others conflict with it. */
function latencyOf({ service, action }: Call): number {
  if (action === 'DescribeInstances') return 1000;
  if (action === 'TransactWriteItems') return 25;
  return { dynamodb: 10, sqs: 20, s3: 20 }[service] ?? 100;
}

const withLatency: Layer = async ({ call }, next) => {
  await sleep(latencyOf(call));
  return next();
};

/** What happened between two calls of `takeTally`. */
const newTally = () => ({
  calls: [] as Omit<Call, 'params'>[],
  invocations: 0,
  logBytes: 0,
  /** The most environments that were running at once, each of which had written a transaction. */
  mostWriters: 0,
});
export type Tally = ReturnType<typeof newTally> & { readUnits: number; writeUnits: number };

export async function startHub(sandbox: Sandbox, accounts: string[], size: number) {
  type Environment = ReturnType<typeof startEnvironment> & { name: string; key: string; isBusy: boolean };
  const environments: Environment[] = [];
  const writers = new Set<Environment>();
  const errors: string[] = [];
  /** By function: the longest invocation, as a share of its time-out. */
  const longest: Record<string, number> = {};
  let tally = newTally();

  const triggers = createTriggers(sandbox, invoke);
  const table = createTable(triggers.onChange);
  const members = createMembers(accounts, size, sandbox.now);
  const clock = { now: sandbox.now } as Clock;
  const layers = [
    rateLimit(clock, EC2_READS),
    rateLimit(clock, PARAMETER_READS),
    tableConflicts(),
    withLatency,
    table.layer,
    triggers.layer,
    members.layer,
  ];
  const agent = new Agent({ keepAlive: true });
  const pass = (exchange: Exchange, position = 0): Promise<Reply> =>
    layers[position]?.(exchange, () => pass(exchange, position + 1)) ??
    send(sandbox.url, agent, exchange.request);

  const callers: Callers = {
    ...createCallers(),
    identify: (key) => ({ name: key, actor: { account: accountOfKey(key) } }),
  };
  const server = await serve(async (request) => {
    const exchange = readExchange(request, callers, sandbox.now());
    const { params: _params, ...call } = exchange.call;
    const writer =
      call.action === 'TransactWriteItems' &&
      environments.find(({ key }) => request.path.startsWith(`/${key}`));
    if (writer) tally.mostWriters = Math.max(tally.mostWriters, writers.add(writer).size);
    const reply = await pass(exchange);
    const isConflict = reply.status === 400 && String(reply.body).includes('TransactionConflict');
    tally.calls.push({ ...call, error: isConflict ? 'TransactionConflict' : errorCode(reply) });
    return reply;
  });

  function addEnvironment(name: string): Environment {
    const key = `${name}-${environments.length}-`;
    const onLog = (line: string) => {
      tally.logBytes += line.length;
      if (line.includes('"level":"ERROR"') || line.includes('"level":"WARN"'))
        errors.push(`${name}: ${line}`);
    };
    // The path tells the environments apart, since they share a role.
    const env = { AWS_ENDPOINT_URL: server.url, AWS_ENDPOINT_URL_DYNAMODB: `${server.url}/${key}` };
    // Dozens of sweeps share these cores, and would starve the simulated Slack and its caller. On Lambda they cannot.
    const options = { env, onLog, yields: name === 'sweep' };
    const environment = { ...startEnvironment(sandbox, name, options), name, key, isBusy: false };
    environments.push(environment);
    return environment;
  }

  async function invoke(name: string, event: object) {
    const environment =
      environments.find((each) => each.name === name && !each.isBusy) ?? addEnvironment(name);
    environment.isBusy = true;
    tally.invocations++;
    const invocation = await environment.invoke(event);
    const share = invocation.durationMs / SECOND / sandbox.lambda(name).timeoutSeconds;
    longest[name] = Math.max(longest[name] ?? 0, share);
    environment.isBusy = false;
    writers.delete(environment);
    return invocation;
  }

  return {
    table,
    members,
    triggers,
    longest,
    /** What the functions logged as warnings and errors. */
    errors,
    peakMb: (name: string) =>
      Math.max(...environments.filter((each) => each.name === name).map(({ reading }) => reading.peakMb)),
    takeTally(): Tally {
      const { readUnits, writeUnits } = table.usage;
      const taken = { ...tally, readUnits, writeUnits };
      tally = newTally();
      Object.assign(table.usage, { readUnits: 0, writeUnits: 0 });
      return taken;
    },
    stop() {
      for (const { stop } of environments) stop();
      server.stop();
      agent.destroy();
    },
  };
}

export type Hub = Awaited<ReturnType<typeof startHub>>;
