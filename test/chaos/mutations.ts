// Breaks each promise in a copy of the tree, and fails unless its test notices. Arguments pick promises by number.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { projectPath } from '../../sandbox/support/paths.ts';

interface Mutation {
  promise: number;
  name: string;
  file: string;
  /** Must occur exactly once. */
  from: string;
  to: string;
  /** Default: the promise's own history, in which the model must name that promise. */
  test?: { file: string; name: string; says: string };
}

const MUTATIONS: Mutation[] = [
  {
    promise: 1,
    name: 'the sweep leaves changes of desired to events',
    file: 'core/findings/survey.ts',
    from: 'awaitsFreshRead(row) || !isSameRow(before, row)',
    to: 'awaitsFreshRead(row)',
  },
  {
    promise: 2,
    name: 'a failed read keeps the last answer',
    file: 'core/checks/gather.ts',
    from: '...knowledge, readProblem:',
    to: '...knowledge, ignored:',
  },
  {
    promise: 3,
    name: 'a send that failed counts as delivered',
    file: 'core/dispatch/outbox.ts',
    from: 'notBefore, failing: {',
    to: 'notBefore, delivered: job.stamp, failing: {',
  },
  {
    promise: 4,
    name: 'an approval is not checked again before each instance',
    file: 'core/remedies/jobs/recheck.ts',
    from: '  if (isSuperseded(target, row)) return OUTRUN;',
    to: '  return undefined;',
  },
  {
    promise: 5,
    name: 'the SDK retries SendCommand',
    file: 'core/aws/run-command.ts',
    from: 'maxAttempts: 1',
    to: 'maxAttempts: 2',
  },
  {
    promise: 6,
    name: 'a finding closes on a remembered read',
    file: 'core/findings/reconcile.ts',
    from: ' || !freshRead',
    to: '',
  },
  {
    promise: 7,
    name: 'an invalid version may be stored',
    file: 'core/remedies/content.ts',
    from: "severity === 'error'",
    to: 'false',
  },
  {
    promise: 7,
    name: 'a failure does not halt the rollout',
    file: 'core/remedies/jobs/move.ts',
    from: 'return failure ? stopped(',
    to: 'return false ? stopped(',
    test: { file: 'test/e2e/remedies.test.ts', name: 'starts no further wave', says: 'AssertionError' },
  },
  {
    promise: 8,
    name: 'secrets are found but not hidden',
    file: 'core/userdata/mask.ts',
    from: '/g, MASK)',
    to: '/g, (secret) => secret)',
  },
  {
    promise: 9,
    name: 'decoding has no limits',
    file: 'core/userdata/limits.ts',
    from: 'amount > LIMITS[limit].most',
    to: 'false',
    test: { file: 'test/core/userdata/compare.test.ts', name: 'a gzip bomb', says: 'to match /1 MiB/' },
  },
  {
    promise: 10,
    name: 'a missing heartbeat counts as healthy',
    file: 'infra/monitoring/alarms.ts',
    from: 'TreatMissingData.BREACHING',
    to: 'TreatMissingData.NOT_BREACHING',
    test: { file: 'test/infra/stack.test.ts', name: 'take silence for failure', says: 'notBreaching' },
  },
];

function copyTree(folder: string) {
  for (const name of readdirSync(projectPath('.'))) {
    if (name === 'node_modules' || name === '.tools') symlinkSync(projectPath(name), join(folder, name));
    else if (name !== '.git' && name !== 'dist')
      cpSync(projectPath(name), join(folder, name), { recursive: true });
  }
}

/** What is wrong, or nothing if the test caught the mutation. */
function tryOut({ promise, file, from, to, test: ownTest }: Mutation, folder: string) {
  const pieces = readFileSync(projectPath(file), 'utf8').split(from);
  if (pieces.length !== 2) return `NO LONGER APPLIES: ${file} has "${from}" ${pieces.length - 1} times`;
  copyTree(folder);
  writeFileSync(join(folder, file), pieces.join(to));

  const test = ownTest ?? {
    file: 'test/chaos/promises.test.ts',
    name: `^${promise}: `,
    says: `Promise ${promise} is broken`,
  };
  const args = [projectPath('node_modules/vitest/vitest.mjs'), 'run', test.file, '-t', test.name];
  const env = { ...process.env, NO_COLOR: '1' };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: folder,
    env,
    encoding: 'utf8',
  });
  if (status === 0) return 'SURVIVED';
  return (stdout + stderr).includes(test.says) ? undefined : `FAILED FOR ANOTHER REASON\n${stdout}${stderr}`;
}

const picked = process.argv.slice(2);
const unknown = picked.find((number) => !MUTATIONS.some(({ promise }) => String(promise) === number));
if (unknown !== undefined) throw new Error(`There is no promise ${unknown}. Give numbers from 1 to 10.`);

for (const mutation of MUTATIONS) {
  if (picked.length > 0 && !picked.includes(String(mutation.promise))) continue;
  const folder = mkdtempSync(join(tmpdir(), 'userdata-drift-mutation-'));
  try {
    const problem = tryOut(mutation, folder);
    console.log(`Promise ${mutation.promise}, ${mutation.name}: ${problem ?? 'caught'}`);
    if (problem) process.exitCode = 1;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
