import { execFileSync } from 'node:child_process';
import { colour } from '../../cli/support/terminal.ts';
import { startSandbox } from '../index.ts';
import { projectPath } from '../support/paths.ts';
import { BOOT_STORIES } from './boot.ts';
import { fleetStory } from './fleet.ts';
import { rolloutStory } from './rollout.ts';
import { createStage, DEMO_OPTIONS, finishFirstSweep, type Story } from './stage.ts';
import { DRIFT_STORIES } from './stories.ts';

const DEMOS = new Map<string, Story[]>([
  ['drift', DRIFT_STORIES],
  ['fleet', [fleetStory(400)]],
  ['rollout', [rolloutStory(30)]],
  ['boot', BOOT_STORIES],
]);

const [name = 'drift'] = process.argv.slice(2);
const stories = DEMOS.get(name);
if (!stories) {
  console.error(`There is no demo "${name}". Usage: npm run demo -- [${[...DEMOS.keys()].join(' | ')}]`);
  process.exit(2);
}

console.log(
  colour.dim('Building, and deploying to a local AWS and Slack. Minutes pass on a simulated clock.'),
);
execFileSync(process.execPath, [projectPath('scripts/build.mjs')], { stdio: 'inherit' });
const sandbox = await startSandbox(DEMO_OPTIONS);
process.once('SIGINT', () => sandbox.stop().then(() => process.exit(130)));
try {
  await finishFirstSweep(sandbox);
  for (const { title, play } of stories) {
    console.log(`\n${colour.inverse(` ${title} `)}`);
    await play(createStage(sandbox, console.log));
  }
  console.log(`\n${colour.green('Every step went as it should.')} To try it yourself: npm run sandbox`);
} catch (error) {
  console.error(`\n${colour.red('The demo went wrong.')}`, error);
  console.error("The functions' last logs:", ...sandbox.logs.slice(-5).map(({ line }) => `\n${line}`));
  process.exitCode = 1;
} finally {
  await sandbox.stop();
}
