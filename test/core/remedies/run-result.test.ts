import { expect, it } from 'vitest';
import { runResultOf } from '../../../core/remedies/run/result.ts';

it.each([
  ['Success', 'userdata-drift: succeeded', 'succeeded'],
  ['Failed', 'userdata-drift: failed exit=194 step=1', 'failed'],
  ['Failed', 'userdata-drift: not-started s3-unreachable', 'not-started'],
  ['Failed', 'userdata-drift: already-ran succeeded', 'succeeded'],
  ['Failed', 'userdata-drift: already-ran', 'unknown'],
  ['Success', '', 'unknown'],
  ['ExecutionTimedOut', '', 'unknown'],
  ['Terminated', '', 'unknown'],
  ['DeliveryTimedOut', '', 'unknown'],
  ['Undeliverable', '', 'not-started'],
])('takes status %s with output %j for %s', (status, stdout, outcome) => {
  expect(runResultOf({ status, stdout }, '/log').outcome).toBe(outcome);
});

it("never repeats the guest's output", () => {
  const stdout = 'PASSWORD=hunter2\nuserdata-drift: failed exit=1 step=1 hunter2';
  expect(JSON.stringify(runResultOf({ status: 'Failed', stdout }, '/log'))).not.toContain('hunter2');
});
