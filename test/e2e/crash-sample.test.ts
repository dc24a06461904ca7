import { expect, it } from 'vitest';
import { REMEDIES } from '../../core/model/remedy.ts';
import { CRASH_CONFIG, crashTester } from '../support/crashes.ts';
import { useSandbox } from '../support/sandbox.ts';

// `npm run test:remedies` crashes each remedy after every write. This sample takes the worst moment of each:
// AWS has carried the effect out, and the remediator dies before it can record that.
const SAMPLE = [
  ['run', 'SendCommand'],
  ['run-and-store', 'SendCommand'],
  ['store', 'ModifyInstanceAttribute'],
  ['restart', 'StopInstances'],
  ['refresh', 'StartInstanceRefresh'],
];

const crash = crashTester(useSandbox({ config: CRASH_CONFIG }));

it('samples every remedy', () => {
  expect(new Set(SAMPLE.map(([remedy]) => remedy))).toEqual(new Set(REMEDIES));
});

it.each(SAMPLE)('%s finishes, and acts once, after a crash just after %s', async (remedy, action) => {
  expect(await crash(remedy, 'crash-after', action)).toEqual({ crashed: true, state: 'done' });
});
