import { utcMinute } from '../channels/format.ts';

/** Controls and direction overrides could hide or reorder what a reader sees, or drive a terminal. */
export const visible = (text: string): string =>
  text.toWellFormed().replace(/[^\P{Cc}\t\n\r]|\p{Bidi_Control}/gu, '\ufffd');

/** Such as `2026-01-31 09:00`, which sorts as text. The page says once that its times are UTC. */
export const minute = (at: number): string => utcMinute(at).replace(' UTC', '');

/** A share that is not all or none never reads as 100% or 0%. */
export function percent(part: number, whole: number): string {
  if (part === 0) return '0%';
  const rounded = Math.round((100 * part) / whole);
  if (rounded === 0) return '<1%';
  return rounded === 100 && part < whole ? '>99%' : `${rounded}%`;
}
