import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** The commit that was released as format 1. */
export const RELEASE = '429cf8f';

const FOLDER = join(import.meta.dirname, '../fixtures/format-1');

/** The files of the fixture, without `.json`. Its README says what each holds. */
const PARTS = [
  'deployment',
  'table',
  'bucket',
  'instances',
  'slack',
  'cloudtrail',
  'commands',
  'status',
  'history',
];

export function readRecording() {
  return Object.fromEntries(
    PARTS.map((part) => [part, JSON.parse(readFileSync(join(FOLDER, `${part}.json`), 'utf8'))]),
  );
}

/** A list is written with one element to a line, so that grep finds a whole record. */
export function writeRecording(recording) {
  for (const part of PARTS) {
    const value = recording[part];
    const text = Array.isArray(value)
      ? `[\n${value.map((element) => JSON.stringify(element)).join(',\n')}\n]`
      : JSON.stringify(value, null, 2);
    writeFileSync(join(FOLDER, `${part}.json`), `${text}\n`);
  }
}
