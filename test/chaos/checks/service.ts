import { DynamoDBClient, QueryCommand } from '@aws-sdk/client-dynamodb';
import { MINUTE, type Sandbox } from '../../../sandbox/index.ts';
import { savesIn } from '../recording.ts';
import type { Breach } from '../truth.ts';
import { CALM, type Sky } from '../weather.ts';

/** Enough for the longest that a remedy waits, and for a sweep to take over from an execution that died. */
const MAX_SWEEPS = 10;

/** One that waits for a second approver is at rest. */
async function approvalsUnderWay({ client, deployment }: Sandbox) {
  const { Items = [] } = await client(DynamoDBClient).send(
    new QueryCommand({
      TableName: deployment.table,
      KeyConditionExpression: 'pk = :pk',
      ExpressionAttributeValues: { ':pk': { S: 'APPROVALS' } },
    }),
  );
  return Items.filter(({ endedAt, state }) => !endedAt && state?.S !== 'needs-second').map(({ id }) => id?.S);
}

/** Sweeps in calm weather until a whole period passes in which no row is saved and nothing is said. */
export async function comeToRest(sandbox: Sandbox, afterEach: () => Promise<void>): Promise<Breach[]> {
  let restless = '';
  for (let sweeps = 0; sweeps < MAX_SWEEPS; sweeps++) {
    const [calls, requests] = [sandbox.calls.length, sandbox.slack.requests.length];
    await sandbox.sweep();
    await sandbox.advance(15 * MINUTE);
    await afterEach();
    const saved = savesIn(sandbox.calls.slice(calls)).map(({ row }) => row.instance.instanceId);
    const said = sandbox.slack.requests.slice(requests).map(({ method }) => method);
    restless = [...saved, ...said].join(', ');
    if (restless) continue;
    restless = (await approvalsUnderWay(sandbox)).map((id) => `approval ${id}`).join(', ');
    if (!restless) return [];
  }
  return [{ promise: 6, what: `It does not come to rest: ${restless}` }];
}

/** The alarm on silence watches this metric, so only a sweep that saw the instances may report it. */
export async function checkHeartbeat(sandbox: Sandbox, sky: Sky): Promise<Breach[]> {
  const heartbeats = () => sandbox.logs.filter(({ line }) => line.includes('"SweepCompleted"')).length;
  const before = heartbeats();
  if (before === 0) return [{ promise: 10, what: 'No sweep reported that it had completed' }];
  sky.set({ ...CALM, events: 'drop', stalled: 'dispatch', outage: { action: 'DescribeInstances' } });
  await sandbox.sweep();
  return heartbeats() > before
    ? [{ promise: 10, what: 'A sweep that could list nothing counted as completed' }]
    : [];
}
