import type { Value } from '../../../userdata/types.ts';
import { CannotRun } from './step.ts';

/** Python's `str()`, which cloud-init applies to each word of a command written as a list. */
function pythonText(word: Value): string {
  if (typeof word === 'string' || typeof word === 'bigint') return String(word);
  if (typeof word === 'boolean') return word ? 'True' : 'False';
  if (word === null) return 'None';
  // Outside this range, Python and JavaScript print a float differently.
  if (typeof word === 'number' && Math.abs(word) >= 1e-4 && Math.abs(word) < 1e16) {
    return Number.isInteger(word) ? word.toFixed(1) : String(word);
  }
  throw new CannotRun('A runcmd command has an argument that YAML does not read as text. Put it in quotes.');
}

function commandLine(command: Value, index: number): string[] {
  if (command === null) return [];
  if (typeof command === 'string') return [command];
  if (!Array.isArray(command)) {
    throw new CannotRun(
      `Entry ${index + 1} of runcmd is not text, so cloud-init would run none. Put it in quotes.`,
    );
  }
  // Every word is quoted, as cloud-init does, so that none is taken for an assignment or a keyword.
  return [command.map((word) => `'${pythonText(word).replaceAll("'", "'\\''")}'`).join(' ')];
}

/** The script that cloud-init would write for `runcmd`: no `-e`, so only the last command's exit code counts. */
export function runcmdScript(runcmd: Value | undefined): Uint8Array | undefined {
  if (runcmd === undefined || runcmd === null) return undefined;
  if (!Array.isArray(runcmd)) throw new CannotRun('runcmd is not a list, so cloud-init would not run it.');
  const lines = runcmd.flatMap(commandLine);
  return lines.length > 0 ? Buffer.from(`#!/bin/sh\n${lines.join('\n')}\n`) : undefined;
}
