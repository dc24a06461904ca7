import { expect, it } from 'vitest';
import { remedyFields } from '../../../core/model/config/remedies.ts';
import { describeWaves } from '../../../core/rollout/waves.ts';

const settings = remedyFields.rollout.parse({ waveSize: 10 });

it('counts the waves that follow the canary', () => {
  expect(describeWaves(settings, { action: 'run', total: 11 })).toEqual([
    'Start with one canary, then wait 5 min',
    'Go on in 1 wave of up to 10, 1 min apart',
    'Halt at the first failure',
  ]);
});

it('promises no canary to someone who continues from it', () => {
  expect(describeWaves(settings, { action: 'run', total: 11, canaryPassed: true })).toEqual([
    'Go on in 2 waves of up to 10, 1 min apart',
    'Halt at the first failure',
  ]);
});

it.each([0, 1])('names no waves for %i instances', (total) => {
  expect(describeWaves(settings, { action: 'run', total })).toEqual([]);
});
