import { expect, test } from 'vitest';
import { latestDigest } from '../../../core/dispatch/digest-time.ts';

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
