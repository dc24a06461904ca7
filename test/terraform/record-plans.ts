// Records test/fixtures/plans/provider-N.json from ./scenarios with real OpenTofu.
// Usage: TEST_AWS_PROVIDER=5 node scripts/setup.mjs node test/terraform/record-plans.ts
import { rejects } from 'node:assert/strict';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isEqual, mapValues, omitBy, pick } from 'es-toolkit';
import { ec2Helpers } from '../../sandbox/helpers/ec2.ts';
import { startWorld } from '../../sandbox/world.ts';
import { PROVIDER, projectPath } from './install.ts';
import { workspace } from './tofu.ts';

interface Recorded {
  address: string;
  change: Record<string, Record<string, unknown> | null>;
}

const SIDES = ['before', 'after', 'after_unknown', 'before_sensitive', 'after_sensitive'];
const isBlank = (value: unknown) => ['', [], {}, [{}]].some((blank) => isEqual(value, blank));

/** Drops blank attributes, and writes one resource a line, to keep the fixture small. */
function trimmed(resources: Recorded[]): string {
  const lines = resources.map((resource) => {
    const change = mapValues(resource.change, (value, key) =>
      value && SIDES.includes(key) ? omitBy(value, isBlank) : value,
    );
    return JSON.stringify({ ...resource, change });
  });
  return `[\n${lines.join(',\n')}\n]`;
}

const world = await startWorld({ transitionMs: 0 });
// OpenTofu waits for instances to change state, which they do on the sandbox's timers.
const ticker = setInterval(world.clock.runDue, 200);
try {
  const env = () => world.environment('external');
  const tofu = workspace({ env, folder: world.folder }, 'test/terraform/scenarios');
  const useBlocks = (stage: string) => cpSync(join(tofu.folder, stage), tofu.folder, { recursive: true });
  useBlocks('before');
  await tofu.run(['get']);
  await tofu.apply({ changed: false });

  const interrupted = ['-replace=aws_instance.deposed', '-target=terraform_data.interruption'];
  await rejects(tofu.apply({ changed: false, interrupt: true }, ...interrupted), /local-exec/);
  await tofu.run(['taint', 'aws_instance.case["tainted"]']);
  const ids = JSON.parse(await tofu.run(['output', '-json', 'ids']));
  const ec2 = ec2Helpers(world);
  await ec2.stop([ids.stopped, ids.stopped_new_image, ids.stopped_edited]);
  await ec2.edit(ids.edited_outside, '#!/bin/bash\necho edited in the console\n');

  useBlocks('after');
  const plan = JSON.parse(await tofu.plan({ changed: true }, ['-replace=aws_instance.case["requested"]']));
  const drift = plan.resource_drift.filter(({ address }: Recorded) =>
    /outside|stopped"|as_text/.test(address),
  );
  const head = JSON.stringify(
    pick(plan, ['format_version', 'terraform_version', 'errored', 'variables', 'configuration']),
  );
  writeFileSync(
    projectPath(`test/fixtures/plans/provider-${PROVIDER}.json`),
    `${head.slice(0, -1)},\n"resource_drift":${trimmed(drift)},\n"resource_changes":${trimmed(plan.resource_changes)}}\n`,
  );
} finally {
  clearInterval(ticker);
  await world.stop();
}
