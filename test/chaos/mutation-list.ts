// Small changes to the product, each of which breaks a promise. mutations.ts checks that the tests notice.
import { existsSync, readFileSync } from 'node:fs';
import { projectPath } from '../../sandbox/support/paths.ts';

export interface Mutation {
  promise: number;
  name: string;
  file: string;
  /** Must occur exactly once. */
  from: string;
  to: string;
  /** Default: the promise's own history, in which the model must name that promise. */
  test?: { file: string; name: string; says: string };
  /** Instead: random histories, one of which must name the promise. They are from one batch, to share a sandbox. */
  seeds?: number[];
}

export const MUTATIONS: Mutation[] = [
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

/** A sentence for each mutation that the code has moved away from. */
export function findStaleMutations(): string[] {
  return MUTATIONS.flatMap(({ name, file, from }) => {
    const text = existsSync(projectPath(file)) ? readFileSync(projectPath(file), 'utf8') : '';
    const count = text.split(from).length - 1;
    const advice = 'Update test/chaos/mutation-list.ts';
    return count === 1
      ? []
      : `"${name}" needs "${from}" once in ${file}, and finds it ${count} times. ${advice}.`;
  });
}
