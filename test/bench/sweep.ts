import { isEqual } from 'es-toolkit';
import { MINUTE, type Sandbox, startSandbox } from '../../sandbox/index.ts';
import { callsDuring, launchFleet } from './fleet.ts';
import { installPeer, PEER_VERSION, runPeer } from './peer.ts';
import { percentile, type Result, timed, times } from './result.ts';

const FLEET = 1000;
/** What is left after the bucket's first 100, at 20 a second. */
const FLOOR_SECONDS = (FLEET - 100) / 20;
const STEADY_SWEEPS = 5;

const sameIds = (a: string[], b: string[]): boolean => isEqual(a.toSorted(), b.toSorted());

function isRight(
  { instances }: { instances: { instanceId: string; status: string }[] },
  behind: string[],
): boolean {
  const withStatus = (wanted: string) =>
    instances.filter(({ status }) => status === wanted).map(({ instanceId }) => instanceId);
  return sameIds(withStatus('outdated'), behind) && withStatus('in-sync').length === FLEET - behind.length;
}

async function firstScan(sandbox: Sandbox, behind: string[]): Promise<Result> {
  const { value, seconds } = await timed(() => sandbox.cli(['scan', '--rate', '20', '--json']));
  const right = isRight(value.json(), behind);
  return {
    measure: 'First `scan` of 1,000, whole bucket',
    target: `within 1.15× of ${FLOOR_SECONDS} s; none wrong or missed`,
    measured: `${seconds.toFixed(1)} s, ${times(seconds / FLOOR_SECONDS)}; ${right ? 'none' : 'SOME'} wrong or missed`,
    met: right && seconds <= 1.15 * FLOOR_SECONDS,
  };
}

async function steadySweeps(sandbox: Sandbox, behind: string[]): Promise<Result[]> {
  await sandbox.sweep();
  await sandbox.advance(15 * MINUTE);
  if (!isRight((await sandbox.cli(['status', '--json'])).json(), behind))
    throw new Error('The first sweep was wrong');

  const heartbeats = () => sandbox.logs.filter(({ line }) => line.includes('SweepCompleted')).length;
  const earlier = heartbeats();
  const sweeps = [];
  for (let n = 0; n < STEADY_SWEEPS; n++) {
    sweeps.push(await callsDuring(sandbox, () => timed(sandbox.sweep)));
    await sandbox.advance(15 * MINUTE);
  }
  if (heartbeats() !== earlier + STEADY_SWEEPS) throw new Error('A steady sweep did not complete');
  const peer = await callsDuring(sandbox, () => timed(() => runPeer(sandbox)));
  if (!sameIds(peer.value.value, behind)) throw new Error('The peer did not find the same instances');

  const ec2 = Math.max(...sweeps.map((sweep) => sweep.ec2.length));
  const all = Math.max(...sweeps.map(({ calls }) => calls.length));
  const writes = sweeps
    .flatMap(({ calls }) => calls)
    .filter(({ action }) => action === 'TransactWriteItems').length;
  const seconds = percentile(
    sweeps.map(({ value }) => value.seconds),
    0.5,
  );
  // Its throttled calls are left out, so that its retries do not flatter us.
  const peerCalls = peer.ec2.filter(({ error }) => !error).length;
  return [
    {
      measure: 'Steady sweep of 1,000: calls',
      target: 'at most 10 to EC2 and 40 in all; no row written',
      measured: `${ec2} to EC2, ${all} in all, ${writes} rows (most of ${STEADY_SWEEPS} sweeps)`,
      met: ec2 <= 10 && all <= 40 && writes === 0,
    },
    {
      measure: `Steady sweep: EC2 calls against Cloud Custodian ${PEER_VERSION}`,
      target: '100× fewer',
      measured: `${ec2} against ${peerCalls}, ${times(peerCalls / ec2)}`,
      met: peerCalls >= 100 * ec2,
    },
    {
      measure: 'Steady sweep: wall time against the same',
      target: '10× less',
      measured: `${seconds.toFixed(1)} s (median) against ${peer.value.seconds.toFixed(1)} s, ${times(peer.value.seconds / seconds)}`,
      met: peer.value.seconds >= 10 * seconds,
    },
  ];
}

export async function sweep(): Promise<Result[]> {
  installPeer();
  // The first sweep is only set-up here, so it is given the whole bucket too.
  const sandbox = await startSandbox({ ec2RateLimit: true, config: { readsPerSecond: 40 } });
  try {
    const behind = await launchFleet(sandbox, FLEET);
    const scan = await firstScan(sandbox, behind);
    await sandbox.advance(MINUTE);
    return [...(await steadySweeps(sandbox, behind)), scan];
  } finally {
    await sandbox.stop();
  }
}
