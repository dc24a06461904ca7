import type { SQSBatchResponse } from 'aws-lambda';
import { range } from 'es-toolkit';
import { MINUTE, type Sandbox, SLACK_CONFIG, startSandbox } from '../../sandbox/index.ts';
import { userData } from './fleet.ts';
import { percentile, type Result, timed } from './result.ts';

const EDITS = 40;
const CLICKS = 10;
const BURST = 1000;

/** Timed until everything is idle again, which is a little after Slack has the request. */
async function editToSlack(sandbox: Sandbox, id: string, n: number): Promise<number> {
  await sandbox.advance(2 * MINUTE);
  const posts = sandbox.slack.posts().length;
  await sandbox.ec2.modify(id, userData(0, `edit-${n}`));
  const { seconds } = await timed(sandbox.settle);
  if (sandbox.slack.posts().length !== posts + 1) throw new Error('An edit did not post a message');
  return seconds;
}

async function latency(sandbox: Sandbox): Promise<Result> {
  const ids = await sandbox.ec2.launchMany(EDITS + 1, { userData: userData(0, 'current') });
  await sandbox.settle();
  await sandbox.ec2.stop(ids);
  const seconds: number[] = [];
  for (const n of range(ids.length)) seconds.push(await editToSlack(sandbox, String(ids[n]), n));
  const p95 = percentile(seconds.slice(1), 0.95);
  return {
    measure: '`modified` event to Slack request, warm',
    target: 'p95 under 1 s',
    measured: `p95 ${(p95 * 1000).toFixed(0)} ms of ${EDITS}`,
    met: p95 < 1,
  };
}

/** Each press meets a function that has not been loaded yet. */
async function coldClicks(sandbox: Sandbox): Promise<Result> {
  const seconds: number[] = [];
  for (const message of sandbox.slack.posts().slice(-CLICKS)) {
    await sandbox.lambda('slack').reset();
    const click = await timed(() => sandbox.slack.click(message, 'Accept'));
    if (click.value.status !== 200) throw new Error(`A click was answered with ${click.value.status}`);
    seconds.push(click.seconds);
  }
  await sandbox.settle();
  const accepted = (await sandbox.cli(['status', '--json']))
    .json()
    .instances.filter(({ quiet }: { quiet?: string }) => quiet === 'accepted');
  if (accepted.length !== CLICKS) throw new Error(`${CLICKS} clicks accepted ${accepted.length} findings`);
  const slowest = Math.max(...seconds);
  return {
    measure: 'Answer to a button, cold',
    target: "within Slack's 3 s",
    measured: `${(slowest * 1000).toFixed(0)} ms, the slowest of ${CLICKS}`,
    met: slowest < 3,
  };
}

/** No sweep runs, so each instance is known only if its own event was handled. */
async function burst(sandbox: Sandbox): Promise<Result> {
  await sandbox.publish('burst', userData(0, 'current'));
  await sandbox.ec2.launchMany(BURST, {
    userData: userData(0, 'old'),
    tags: { 'userdata-drift:desired': 'burst' },
  });
  const { seconds } = await timed(sandbox.settle);
  const { counts } = (await sandbox.cli(['status', '--source', 'burst', '--json'])).json();
  const lost = BURST - (counts.outdated ?? 0);
  // A dead letter is a message that has failed five times, so it is failures that are counted.
  const failed = sandbox.invocations.filter(
    ({ error, result }) =>
      error || (result as Partial<SQSBatchResponse> | undefined)?.batchItemFailures?.length,
  ).length;
  return {
    measure: 'Burst of 1,000 events',
    target: 'none lost or dead-lettered',
    measured: `${lost} lost, ${failed} batches with a failure, in ${seconds.toFixed(0)} s`,
    met: lost === 0 && failed === 0,
  };
}

export async function events(): Promise<Result[]> {
  const sandbox = await startSandbox({
    ec2RateLimit: true,
    concurrent: true,
    config: { slack: SLACK_CONFIG },
  });
  try {
    await sandbox.sweep();
    return [await latency(sandbox), await coldClicks(sandbox), await burst(sandbox)];
  } finally {
    await sandbox.stop();
  }
}
