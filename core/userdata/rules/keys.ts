import { lineFinder } from '../text.ts';
import type { CloudConfig } from '../types.ts';
import { type Problem, warning } from './problem.ts';

const COMMON_KEYS = [
  'runcmd',
  'bootcmd',
  'write_files',
  'packages',
  'users',
  'package_update',
  'package_upgrade',
];

const stem = (key: string) => key.toLowerCase().replace(/[-_]|s$/g, '');

/** Top-level keys of a valid cloud-config that have no effect: repeated or misspelt ones. */
export function keyProblems({ text }: CloudConfig): Problem[] {
  const lineOf = lineFinder(text);
  const keys = [...text.matchAll(/^([\w-]+):/gm)];
  const lastUse = new Map(keys.map(({ 1: key, index }) => [key, index]));
  return keys.flatMap(({ 1: key = '', index }) => {
    if (lastUse.get(key) !== index) {
      const message = 'This key is given again further down, and only the last one counts.';
      return warning('overwritten', message, 'Merge the two into one.', lineOf(index));
    }
    const meant = COMMON_KEYS.find((known) => known !== key && stem(known) === stem(key));
    // `user` is a key of its own.
    if (!meant || key === 'user') return [];
    const message = 'cloud-init does not know this key, and ignores it.';
    return warning('misspelt-key', message, `Write ${meant}.`, lineOf(index));
  });
}
