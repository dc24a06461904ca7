import { isEqual, sumBy } from 'es-toolkit';
import { MINUTE, type Sandbox, SLACK_CONFIG, startSandbox } from '../../sandbox/index.ts';
import { callsDuring, launchFleet, userData } from './fleet.ts';
import { meter } from './meter.ts';
import { type Result, times } from './result.ts';

const HARMLESS = '#!/bin/sh\ntrue\n';
const CONFIG = { mode: 'remediate', slack: SLACK_CONFIG, rollout: { afterCanary: 'continue' } } as const;

/** A new version for a tenth of the fleet, approved in Slack. The rollout waits after its canary. */
async function tryCanary(sandbox: Sandbox): Promise<void> {
  await sandbox.guests.allow(HARMLESS);
  await sandbox.publish('role-1', HARMLESS);
  await sandbox.advance(3 * MINUTE);
  const alert = sandbox.slack.posts().at(-1);
  if (!alert) throw new Error('The new version raised no alert');
  await sandbox.slack.click(alert, 'Run now');
  await sandbox.advance(2 * MINUTE);
}

/** A first sweep, a steady one, a release that brings the lagging tenth of the fleet back in sync, and a canary. */
async function measureFleet(size: number) {
  const sandbox = await startSandbox({ config: CONFIG });
  const functions = ['sweep', 'check', 'dispatch', 'slack', 'remediate'].map((name) => meter(sandbox, name));
  try {
    const behind = await launchFleet(sandbox, size);
    const { calls } = await callsDuring(sandbox, async () => {
      await sandbox.sweep();
      await sandbox.advance(15 * MINUTE);
      await sandbox.sweep();
      if (
        !JSON.stringify(sandbox.slack.messages).replaceAll(',', '').includes(`${behind.length} instances`)
      ) {
        throw new Error(`Slack was not told of ${behind.length} instances`);
      }
      sandbox.events.setFate('deliver');
      await sandbox.publish('role-0', userData(0, 'old'));
      await sandbox.advance(MINUTE);
      await tryCanary(sandbox);
    });
    const { counts } = (await sandbox.cli(['status', '--json'])).json();
    const expected = { 'in-sync': size * 0.9, outdated: size / 10 - 1, patched: 1 };
    if (!isEqual(counts, expected)) throw new Error(`The fleet ended as ${JSON.stringify(counts)}`);
    return { calls: calls.length, cpuSeconds: sumBy(functions, (each) => each.cpuSeconds), functions };
  } finally {
    for (const { stop } of functions) stop();
    await sandbox.stop();
  }
}

export async function scale(): Promise<Result[]> {
  const small = await measureFleet(1000);
  const large = await measureFleet(10_000);
  return [
    {
      measure: '10,000 instances against 1,000: calls',
      target: 'at most 11×',
      measured: `${large.calls} against ${small.calls}, ${times(large.calls / small.calls)}`,
      met: large.calls <= 11 * small.calls,
    },
    {
      measure: '10,000 against 1,000: our CPU time',
      target: 'at most 11×',
      measured: `${large.cpuSeconds.toFixed(1)} s against ${small.cpuSeconds.toFixed(1)} s, ${times(large.cpuSeconds / small.cpuSeconds)}`,
      met: large.cpuSeconds <= 11 * small.cpuSeconds,
    },
    ...large.functions.map(({ name, peakMb, longestShare }) => ({
      measure: `10,000 instances: \`${name}\``,
      target: 'under 256 MB and a quarter of its timeout',
      measured: `${peakMb.toFixed(0)} MB, ${(longestShare * 100).toFixed(0)}% of its timeout`,
      met: peakMb < 256 && longestShare < 0.25,
    })),
  ];
}
