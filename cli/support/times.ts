import ms, { type StringValue } from 'ms';
import * as z from 'zod';
import { UserError } from '../../core/model/errors.ts';

/** Milliseconds, or undefined for what is no duration. A bare number is none, since its unit would be a guess. */
function toDuration(text: string): number | undefined {
  const duration = /^[\d.]+\s*[a-z]+$/i.test(text.trim()) ? ms(text.trim() as StringValue) : undefined;
  return duration || undefined;
}

export function parseDuration(text: string, flag: string): number {
  const duration = toDuration(text);
  if (duration === undefined)
    throw new UserError(`${flag} takes a duration such as 30m, 4h or 7d, not "${text}".`);
  return duration;
}

const moment = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);

/** A duration back from now, a UTC date, or a time with its zone. */
export function parseSince(text: string, now: number): number {
  const duration = toDuration(text);
  if (duration !== undefined) return Math.max(0, now - duration);
  if (moment.safeParse(text).success) return Date.parse(text);
  throw new UserError(
    `--since takes a duration (7d), a date (2026-01-31) or a time with its zone (2026-01-31T09:00:00Z), not "${text}".`,
  );
}
