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

type Trial = NonNullable<Mutation['test']> & { seed?: number };

/** The tests that may catch a mutation, in the order in which they are tried. */
function trialsOf({ promise, test, random }: Mutation): Trial[] {
  if (!random)
    return [
      test ?? {
        file: 'test/chaos/promises.test.ts',
        name: `^${promise}: `,
        says: `Promise ${promise} is broken`,
      },
    ];
  return random.seeds.map((seed) => ({
    file: 'test/chaos/histories.test.ts',
    name: '^histories',
    says: random.says,
    seed,
  }));
}

/** What the test printed if it failed, or nothing if it passed. */
async function failureOf({ file, name, seed }: Trial, folder: string) {
  const args = [projectPath('node_modules/vitest/vitest.mjs'), 'run', file, '-t', name];
  const env = { ...process.env, NO_COLOR: '1', CHAOS_ONLY: seed?.toString() };
  const child = spawn(process.execPath, args, { cwd: folder, env });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return child.exitCode === 0 ? undefined : stdout + stderr;
}

async function tryOut(mutation: Mutation, folder: string) {
  copyTree(folder);
  for (const { file, from, to } of replacementsOf(mutation)) {
    writeFileSync(join(folder, file), readFileSync(join(folder, file), 'utf8').split(from).join(to));
  }

  let verdict = 'SURVIVED';
  for (const trial of trialsOf(mutation)) {
    const failure = await failureOf(trial, folder);
    if (failure?.includes(trial.says))
      return trial.seed === undefined ? 'caught' : `caught by random history ${trial.seed}`;
    if (failure) verdict = `FAILED FOR ANOTHER REASON\n${failure}`;
  }
  return verdict;
}

async function report(mutation: Mutation) {
  const startedAt = Date.now();
  const folder = mkdtempSync(join(tmpdir(), 'userdata-drift-mutation-'));
  const verdict = await tryOut(mutation, folder).finally(() =>
    rmSync(folder, { recursive: true, force: true }),
  );
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  console.log(`Promise ${mutation.promise}, ${mutation.name} (${seconds} s): ${verdict}`);
  if (!verdict.startsWith('caught')) process.exitCode = 1;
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
