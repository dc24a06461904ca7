// Applies each mutation to a copy of the tree, and fails unless its test notices. Arguments pick promises by number.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import pMap from 'p-map';
import { projectPath } from '../../sandbox/support/paths.ts';
import { findStaleMutations, MUTATIONS, type Mutation, replacementsOf } from './mutation-list.ts';

function copyTree(folder: string) {
  const filter = (path: string) => basename(path) !== 'failures';
  for (const name of readdirSync(projectPath('.'))) {
    if (name === 'node_modules' || name === '.tools') symlinkSync(projectPath(name), join(folder, name));
    else if (name !== '.git' && name !== 'dist')
      cpSync(projectPath(name), join(folder, name), { recursive: true, filter });
  }
}

function testOf({ promise, test, seeds }: Mutation) {
  const says = `Promise ${promise} is broken`;
  if (seeds) return { file: 'test/chaos/histories.test.ts', name: '^histories', says };
  return test ?? { file: 'test/chaos/promises.test.ts', name: `^${promise}: `, says };
}

/** What is wrong, or nothing if the test caught the mutation. */
async function tryOut(mutation: Mutation, folder: string) {
  copyTree(folder);
  for (const { file, from, to } of replacementsOf(mutation)) {
    writeFileSync(join(folder, file), readFileSync(join(folder, file), 'utf8').split(from).join(to));
  }

  const test = testOf(mutation);
  const args = [projectPath('node_modules/vitest/vitest.mjs'), 'run', test.file, '-t', test.name];
  const env = { ...process.env, NO_COLOR: '1', CHAOS_ONLY: mutation.seeds?.join(',') };
  const child = spawn(process.execPath, args, { cwd: folder, env });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  if (child.exitCode === 0) return 'SURVIVED';
  return (stdout + stderr).includes(test.says) ? undefined : `FAILED FOR ANOTHER REASON\n${stdout}${stderr}`;
}

async function report(mutation: Mutation) {
  const folder = mkdtempSync(join(tmpdir(), 'userdata-drift-mutation-'));
  const problem = await tryOut(mutation, folder).finally(() =>
    rmSync(folder, { recursive: true, force: true }),
  );
  const caught = mutation.seeds ? `caught by the random histories ${mutation.seeds.join(', ')}` : 'caught';
  console.log(`Promise ${mutation.promise}, ${mutation.name}: ${problem ?? caught}`);
  if (problem) process.exitCode = 1;
}

const picked = process.argv.slice(2);
const unknown = picked.filter((number) => !MUTATIONS.some(({ promise }) => String(promise) === number));
const problems = [
  ...unknown.map((number) => `There is no promise ${number}. Give numbers from docs/promises.md.`),
  ...findStaleMutations(),
];
if (problems.length > 0) {
  console.error(problems.join('\n'));
  process.exit(1);
}

const chosen = MUTATIONS.filter(({ promise }) => picked.length === 0 || picked.includes(String(promise)));
await pMap(chosen, report, { concurrency: availableParallelism() });
