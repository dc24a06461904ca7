import { describe, expect, test } from 'vitest';
import {
  currentAlert,
  markAnnounced,
  newcomers,
  timeToSend,
  withPruned,
} from '../../../core/channels/delivery-timing.ts';
import { MINUTE, SECOND } from '../../../core/model/time.ts';
import { alertOf, member, NOON } from './slack/alerts.ts';

function announced(alert) {
  const checkpoint = {};
  markAnnounced(alert, checkpoint, NOON);
  return checkpoint;
}

describe('a destination that cannot edit', () => {
  test('waits for a fleet to finish joining, but not for ever', () => {
    expect(timeToSend(alertOf([member(1)]), {})).toBe(NOON + 10 * SECOND);
    const trickle = alertOf([member(1), member(2, { joinedAt: NOON + 5 * MINUTE })]);
    expect(timeToSend(trickle, {})).toBe(NOON + 2 * MINUTE);
  });

  test('gets an edit at once', () => {
    expect(timeToSend(alertOf([member(1)], { cause: { topic: 'modified' } }), {})).toBe(0);
  });

  test('hears of newcomers and of the end, but not of each instance that is fixed', () => {
    const checkpoint = announced(alertOf([member(1), member(2)]));
    const fixed = { left: { at: NOON + 1, outcome: 'patched' } };
    expect(timeToSend(alertOf([member(1, fixed), member(2)]), checkpoint)).toBeUndefined();
    expect(timeToSend(alertOf([member(1), member(2), member(3)]), checkpoint)).toBe(NOON + 15 * MINUTE);
    expect(timeToSend(alertOf([member(1, fixed), member(2, fixed)]), checkpoint)).toBe(0);
  });
});

test('a member that was committed late still counts as a newcomer', () => {
  const checkpoint = announced(alertOf([member(1)]));
  expect(newcomers(alertOf([member(2, { joinedAt: NOON - 1 }), member(1)]), checkpoint)).toHaveLength(1);
});

test('a cause that recurs leaves out the members of the alert that is over', () => {
  const gone = member(1, { left: { at: NOON + 1, outcome: 'patched' } });
  const checkpoint = announced(alertOf([gone]));
  expect(currentAlert(alertOf([gone]), checkpoint)).toBeUndefined();
  expect(currentAlert(alertOf([gone, member(2)]), checkpoint)?.members).toEqual([member(2)]);
});

test('pruning neither hides a newcomer nor makes one', () => {
  const gone = member(1, { left: { at: NOON + 1, outcome: 'terminated' } });
  const checkpoint = withPruned(announced(alertOf([gone, member(2)])), [gone]);
  expect(checkpoint.pruned.outcomes).toEqual({ terminated: 1 });
  expect(newcomers(alertOf([member(2)]), checkpoint)).toEqual([]);
  expect(newcomers(alertOf([member(2), member(3)]), checkpoint)).toEqual([member(3)]);
});

test('a pruned member of an alert that is over does not count towards the next', () => {
  const gone = member(1, { left: { at: NOON + 1, outcome: 'terminated' } });
  expect(withPruned(announced(alertOf([gone])), [gone]).pruned).toBeUndefined();
});
