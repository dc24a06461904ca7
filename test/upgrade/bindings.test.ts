// The release knows nothing of bindings. It must read a bound row, and must not turn it into anything else.
import { expect, it } from 'vitest';
import { isSensitive } from '../../core/checks/sensitive.ts';
import { MINUTE } from '../../sandbox/index.ts';
import { remedyHelpers, script } from '../support/remedies.ts';
import { useSandbox } from '../support/sandbox.ts';
import { buildRelease } from './release.ts';
import { CONFIG } from './scenario.ts';

const dist = buildRelease();
const sb = useSandbox({ config: CONFIG });
const t = remedyHelpers(sb);

it("keeps a binding through the release's CLI and check", async () => {
  const id = await sb.ec2.launch({ userData: script('launched') });
  await sb.sweep();
  await sb.bind('prod', { [id]: { content: script('coded'), sensitive: true } }, { workspace: 'blue' });
  await sb.advance(3 * MINUTE);
  const { desired } = (await t.row(id)).knowledge.userData;

  const { instances } = (await sb.cli(['status', '--json'], { dist })).json();
  expect(instances).toMatchObject([{ status: 'outdated', source: desired.source }]);
  expect((await sb.cli(['history', id], { dist })).stdout).toContain('Bound to terraform:prod/blue');
  expect((await sb.cli(['snooze', id, '--for', '1h'], { dist })).code).toBe(0);
  // That erased the workspace, and a command without it could replace another workspace's instance.
  expect((await sb.cli(['show', id])).stdout).not.toContain('-replace');

  await sb.lambda('check').useBuild(dist);
  await sb.ec2.stop(id);
  await sb.settle();
  await sb.lambda('check').useBuild();
  const { assessment, knowledge } = await t.row(id);
  expect([assessment.status, knowledge.userData.desired.hash]).toEqual(['unknown', desired.hash]);

  await sb.sweep();
  const restored = await t.row(id);
  expect([restored.assessment.status, restored.knowledge.userData.desired]).toEqual(['outdated', desired]);
  expect(isSensitive(restored.knowledge)).toBe(true);
  expect(await sb.deadLetters()).toEqual([]);
});
