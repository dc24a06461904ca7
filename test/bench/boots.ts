import { countBy, range } from 'es-toolkit';
import { MINUTE, type Sandbox, SECOND, SLACK_CONFIG, startSandbox, textOf } from '../../sandbox/index.ts';
import { callsDuring, launchFleet, userData } from './fleet.ts';
import type { Result } from './result.ts';

const FLEET = 1000;
const FAILING = 200;
/** Boots of these lengths, in seconds, fail at every point between two reads. */
const DURATIONS = range(90, 160, 5);

const consoleReads = (calls: Sandbox['calls']) => calls.filter(({ action }) => action === 'GetConsoleOutput');

/** From the console's line to the second in which Slack has the message, on the simulated clock. */
async function secondsToSlack(sandbox: Sandbox, duration: number): Promise<number> {
  const content = userData(0, `fails-after-${duration}`);
  sandbox.boots.setFor({ content }, { outcome: 'failed', durationMs: duration * SECOND });
  // The launch is a moment later, so this errs towards a longer delay.
  const failsAt = sandbox.now() + duration * SECOND;
  const posts = sandbox.slack.posts().length;
  await sandbox.ec2.launch({ userData: content });
  while (sandbox.slack.posts().length === posts) {
    if (sandbox.now() > failsAt + 10 * MINUTE) throw new Error('A failed boot did not post a message');
    await sandbox.advance(SECOND);
  }
  return (sandbox.now() - failsAt) / SECOND;
}

async function latency(sandbox: Sandbox): Promise<Result> {
  const seconds: number[] = [];
  for (const duration of DURATIONS) seconds.push(await secondsToSlack(sandbox, duration));
  const slowest = Math.max(...seconds);
  return {
    measure: 'Failed boot, from its console line to Slack, on Nitro',
    target: 'within 2 simulated minutes',
    measured: `${slowest.toFixed(0)} s, the slowest of ${seconds.length}`,
    met: slowest <= 120,
  };
}

/** A tag change and a sweep come in the middle of the boots, and each has the instances checked. */
async function readsPerLaunch(sandbox: Sandbox): Promise<Result> {
  const content = userData(0, 'slow');
  sandbox.boots.setFor({ content }, { durationMs: 3 * MINUTE });
  const { calls } = await callsDuring(sandbox, async () => {
    const ids = await sandbox.ec2.launchMany(10, { userData: content });
    await sandbox.advance(30 * SECOND);
    await sandbox.ec2.tag(ids, { 'userdata-drift:allow': 'run' });
    await sandbox.advance(MINUTE);
    await sandbox.sweep();
    await sandbox.advance(20 * MINUTE);
  });
  const counts = Object.values(countBy(consoleReads(calls), ({ params }) => String(params.InstanceId)));
  return {
    measure: 'Console reads for a launch that boots in 3 minutes',
    target: 'at most 5',
    measured: `${Math.max(...counts)}, the most of ${counts.length}`,
    met: counts.length === 10 && Math.max(...counts) <= 5,
  };
}

async function oneMessage(sandbox: Sandbox): Promise<Result> {
  const earlier = sandbox.slack.messages.length;
  const ids = await sandbox.ec2.launchMany(FAILING, { userData: `${userData(0, 'broken')}exit 1\n` });
  await sandbox.ec2.terminate(ids);
  await sandbox.settle();
  await sandbox.advance(MINUTE);
  const messages = sandbox.slack.messages.slice(earlier).map(textOf);
  const countsAll = messages[0]?.includes(`The first boot failed on ${FAILING} instances`) === true;
  return {
    measure: `${FAILING} failed boots, terminated before the first look`,
    target: 'one open message',
    measured: `${messages.length} message(s), ${countsAll ? 'which counts' : 'NOT counting'} all ${FAILING}`,
    met: messages.length === 1 && countsAll,
  };
}

/** Unlike the fleet of the `sweep` part, this one is launched after the deployment, so every boot has been read. */
async function steadySweep(sandbox: Sandbox): Promise<Result> {
  await launchFleet(sandbox, FLEET);
  const first = await callsDuring(sandbox, sandbox.sweep);
  if (consoleReads(first.calls).length !== FLEET) throw new Error('Not every boot was read exactly once');
  await sandbox.advance(15 * MINUTE);
  const { calls, ec2 } = await callsDuring(sandbox, sandbox.sweep);
  return {
    measure: 'Steady sweep of 1,000 whose boots were read',
    target: 'no console read; at most 10 calls to EC2',
    measured: `${consoleReads(calls).length} console reads, ${ec2.length} calls to EC2`,
    met: consoleReads(calls).length === 0 && ec2.length <= 10,
  };
}

async function inNewSandbox(measures: ((sandbox: Sandbox) => Promise<Result>)[]): Promise<Result[]> {
  const sandbox = await startSandbox({ config: { slack: SLACK_CONFIG } });
  try {
    await sandbox.sweep();
    await sandbox.advance(MINUTE);
    const results: Result[] = [];
    for (const measure of measures) results.push(await measure(sandbox));
    return results;
  } finally {
    await sandbox.stop();
  }
}

export async function boots(): Promise<Result[]> {
  return [
    ...(await inNewSandbox([latency, readsPerLaunch, oneMessage])),
    ...(await inNewSandbox([steadySweep])),
  ];
}
