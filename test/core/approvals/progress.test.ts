import { expect, it } from 'vitest';
import { describeProgress } from '../../../core/approvals/progress.ts';
import { newApproval } from '../../../core/model/approval-state.ts';

const manifest = { action: 'run', teams: [null], targets: [{}, {}, {}] };
const pastCanary = {
  ...newApproval('id', manifest, { kind: 'iam', id: 'alice' }, Infinity),
  canaryPassed: true,
  counts: { done: 1, skipped: 0, failed: 0 },
};

it.each([
  ['Starting the next wave.', { wave: { number: 1, from: 1, to: 1 } }],
  ['Waiting between waves.', { wave: { number: 1, from: 1, to: 1 }, notBefore: 1 }],
  ['Wave 2 is under way.', { wave: { number: 2, from: 1, to: 3 } }],
])('calls a wave under way only while it is open: %s', (words, state) => {
  expect(describeProgress({ ...pastCanary, ...state })).toBe(`${words} Of 3 instances: 1 done, 2 to go.`);
});
