import type { AlertConfig } from '../model/config/alerts.ts';
import { DAY, HOUR, isoTime, MINUTE } from '../model/time.ts';

/** The clock on the wall in `timeZone`, written as if it were UTC. */
function wallClock(now: number, timeZone: string): number {
  // Sweden writes dates and times in ISO order.
  return Date.parse(`${new Date(now).toLocaleString('sv-SE', { timeZone }).replace(' ', 'T')}Z`);
}

/** The latest digest that has fallen due: its local date, and about when it did. */
export function latestDigest(
  { hour, timeZone }: AlertConfig['digest'],
  now: number,
): { date: string; at: number } {
  const shifted = wallClock(now, timeZone) - hour * HOUR;
  const at = Math.floor((now - (shifted % DAY)) / MINUTE) * MINUTE;
  return { date: isoTime(shifted).slice(0, 10), at };
}
