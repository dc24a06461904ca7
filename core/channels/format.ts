import { isoTime } from '../model/time.ts';

// How every channel writes numbers, times and command lines.

export const number = (value: number): string => value.toLocaleString('en-US');

export const utcMinute = (at: number): string => `${isoTime(at).slice(0, 16).replace('T', ' ')} UTC`;

export function commandLine(homeRegion: string | undefined, ...words: string[]): string {
  return ['userdata-drift', ...words, ...(homeRegion ? ['--region', homeRegion] : [])].join(' ');
}
