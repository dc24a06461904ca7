import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Sandbox } from '../../sandbox/index.ts';
import { pythonTool } from '../../scripts/tools.mjs';

export const PEER_VERSION = '0.9.52';

const run = promisify(execFile);

const POLICY = {
  policies: [
    {
      name: 'behind',
      resource: 'ec2',
      filters: [{ type: 'user-data', op: 'regex', value: '(?s).*VERSION=old' }],
    },
  ],
};

/** Installs Cloud Custodian on first use, and returns its program. */
export const installPeer = (): string => join(pythonTool('c7n', PEER_VERSION), 'custodian');

/** Runs one Cloud Custodian `user-data` filter over the fleet, and returns the ids that it matched. */
export async function runPeer(sandbox: Sandbox): Promise<string[]> {
  const policy = join(sandbox.folder, 'policy.json');
  const output = join(sandbox.folder, 'custodian');
  writeFileSync(policy, JSON.stringify(POLICY));
  await run(
    installPeer(),
    ['run', '--cache-period', '0', '--region', sandbox.region, '--output-dir', output, policy],
    {
      env: { PATH: process.env.PATH, HOME: sandbox.folder, ...sandbox.env() },
    },
  );
  const matched: { InstanceId: string }[] = JSON.parse(
    readFileSync(join(output, 'behind/resources.json'), 'utf8'),
  );
  return matched.map(({ InstanceId }) => InstanceId);
}
