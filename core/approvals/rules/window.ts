import { memoize } from 'es-toolkit';
import { type MaintenanceWindow, WEEKDAYS } from '../../model/config/remedies.ts';
import { DAY, MINUTE } from '../../model/time.ts';

const wallClock = memoize(
  (timeZone: string) =>
    new Intl.DateTimeFormat('en-US', {
      timeZone,
      weekday: 'short',
      hour: '2-digit',
      minute: '2-digit',
      hourCycle: 'h23',
    }),
);

export function isOpen({ days, from, to, timeZone }: MaintenanceWindow, time: number): boolean {
  const parts = wallClock(timeZone).formatToParts(time);
  const { weekday, hour, minute } = Object.fromEntries(parts.map(({ type, value }) => [type, value]));
  const clock = `${hour}:${minute}`;
  const today = WEEKDAYS.map(String).indexOf(weekday ?? '');
  const openedOn = (index: number): boolean => days.some((day) => day === WEEKDAYS.at(index));
  if (from < to) return openedOn(today) && clock >= from && clock < to;
  return (openedOn(today) && clock >= from) || (openedOn(today - 1) && clock < to);
}

/** Daylight saving can swallow a short window, whose next opening is then a further week away. */
const LONGEST_CLOSURE = 15 * DAY;

/** `time` itself if the window is open then, or if there is no window. */
export function nextOpening(window: MaintenanceWindow | undefined, time: number): number {
  if (!window || isOpen(window, time)) return time;
  let candidate = Math.ceil(time / MINUTE) * MINUTE;
  while (!isOpen(window, candidate) && candidate < time + LONGEST_CLOSURE) candidate += MINUTE;
  return candidate;
}
