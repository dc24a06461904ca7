import { beforeAll, expect, it } from 'vitest';
import { BOOT_STORIES } from '../../sandbox/demo/boot.ts';
import { fleetStory } from '../../sandbox/demo/fleet.ts';
import { rolloutStory } from '../../sandbox/demo/rollout.ts';
import { createStage, DEMO_OPTIONS, finishFirstSweep } from '../../sandbox/demo/stage.ts';
import { useSandbox } from '../support/sandbox.ts';

const sandbox = useSandbox(DEMO_OPTIONS);

beforeAll(() => finishFirstSweep(sandbox));

// Each story checks its own steps.
it.each([fleetStory(10), rolloutStory(4), ...BOOT_STORIES])('$title', async ({ play }) => {
  await play(createStage(sandbox, () => {}));
  expect(sandbox.denials).toEqual([]);
  expect(await sandbox.deadLetters()).toEqual([]);
});
