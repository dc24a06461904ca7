import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { runCli } from '../../sandbox/helpers/cli.ts';
import { ec2Helpers } from '../../sandbox/helpers/ec2.ts';
import { startWorld } from '../../sandbox/world.ts';
import type { Workspace } from './tofu.ts';

/** The local AWS with no deployment in it. */
export async function startAccount() {
  const world = await startWorld({ transitionMs: 0 });
  // Terraform waits for instances to change state, which they do on the sandbox's timers.
  const ticker = setInterval(world.clock.runDue, 200);
  const temporary = mkdtempSync(join(world.folder, 't'));
  return {
    world,
    folder: world.folder,
    /** The CLI's TMPDIR. */
    temporary,
    ec2: ec2Helpers(world),
    env: (origin?) => world.environment('external', origin),
    /** Runs the CLI in the workspace's top folder, with its programs and providers. */
    cli: (tofu: Workspace, args: string[], { env = {}, ...options } = {}) =>
      runCli(world, args, { cwd: tofu.root, ...options, env: { ...tofu.env, TMPDIR: temporary, ...env } }),
    async stop() {
      clearInterval(ticker);
      await world.stop();
    },
  };
}

export const byAddress = (instances, pick = ({ status }) => status) =>
  Object.fromEntries(instances.map((instance) => [instance.address, pick(instance)]));
