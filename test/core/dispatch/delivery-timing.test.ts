import { describe, expect, test } from 'vitest';
import { currentAlert, markTold, newcomers, timeToSend } from '../../../core/dispatch/delivery-timing.ts';
import { latestDigest } from '../../../core/dispatch/digest-time.ts';
import { MINUTE, SECOND } from '../../../core/model/time.ts';
import { alertOf, member, NOON } from '../channels/slack/alerts.ts';

function told(alert) {
  const memo = {};
  markTold(alert, memo, NOON);
  return memo;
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
    const memo = told(alertOf([member(1), member(2)]));
    const fixed = { left: { at: NOON + 1, outcome: 'patched' } };
    expect(timeToSend(alertOf([member(1, fixed), member(2)]), memo)).toBeUndefined();
    expect(timeToSend(alertOf([member(1), member(2), member(3)]), memo)).toBe(NOON + 15 * MINUTE);
    expect(timeToSend(alertOf([member(1, fixed), member(2, fixed)]), memo)).toBe(0);
  });
});

test('a member that was committed late still counts as a newcomer', () => {
  const memo = told(alertOf([member(1)]));
  expect(newcomers(alertOf([member(2, { joinedAt: NOON - 1 }), member(1)]), memo)).toHaveLength(1);
});

test('a cause that recurs leaves out the members of the alert that is over', () => {
  const gone = member(1, { left: { at: NOON + 1, outcome: 'patched' } });
  const memo = told(alertOf([gone]));
  expect(currentAlert({ alert: alertOf([gone]), rows: [] }, memo)).toBeUndefined();
  expect(currentAlert({ alert: alertOf([gone, member(2)]), rows: [] }, memo)?.members).toEqual([member(2)]);
});

test.each([
  ['UTC', 9, '2026-06-01T08:59:00Z', '2026-05-31', '2026-05-31T09:00:00Z'],
  ['UTC', 9, '2026-06-01T09:00:30.5Z', '2026-06-01', '2026-06-01T09:00:00Z'],
  ['Asia/Kolkata', 0, '2026-06-01T18:45:00Z', '2026-06-02', '2026-06-01T18:30:00Z'],
  ['America/New_York', 9, '2026-03-08T13:05:00Z', '2026-03-08', '2026-03-08T13:00:00Z'],
])('the digest falls due by the clock in %s at %i', (timeZone, hour, now, date, at) => {
  expect(latestDigest({ enabled: true, hour, timeZone }, Date.parse(now))).toEqual({
    date,
    at: Date.parse(at),
  });
});
