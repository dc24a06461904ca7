import { lstatSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DAY } from '../../model/time.ts';

const PREFIX = 'userdata-drift-tf-';
const OWNER = new RegExp(`^${PREFIX}(\\d+)-\\w{6}$`);
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/** A folder that only this user can open. A plan file holds secrets in clear, so it must not outlive its use. */
export interface Scratch {
  folder: string;
  /** Fires just before an interruption removes the folder. Whatever writes there must stop at once. */
  interrupted: AbortSignal;
}

/** Removes links, never what they point to. */
const remove = (folder: string) => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Removes the folders of this user's runs that were killed outright. After a day, a live process id is another program's. */
export function removeLeftovers(): void {
  for (const name of readdirSync(tmpdir())) {
    const pid = Number(OWNER.exec(name)?.[1]);
    const path = join(tmpdir(), name);
    const stats = pid > 0 && lstatSync(path, { throwIfNoEntry: false });
    if (!stats || stats.uid !== (process.getuid?.() ?? stats.uid)) continue;
    // In a container, each run may get the same process id.
    if (pid === process.pid || !isRunning(pid) || Date.now() - stats.mtimeMs > DAY) remove(path);
  }
}

/** Gives `work` a scratch folder, and removes it however `work` ends, Ctrl-C included. */
export async function withScratch<Result>(work: (scratch: Scratch) => Promise<Result>): Promise<Result> {
  const interruption = new AbortController();
  let folder: string | undefined;
  function cleanUp(): void {
    if (folder) remove(folder);
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
  function onSignal(signal: NodeJS.Signals): void {
    interruption.abort();
    cleanUp();
    // With the handler gone, the signal ends the process, and the shell sees why.
    process.kill(process.pid, signal);
  }

  for (const signal of SIGNALS) process.on(signal, onSignal);
  try {
    folder = mkdtempSync(join(realpathSync(tmpdir()), `${PREFIX}${process.pid}-`));
    return await work({ folder, interrupted: interruption.signal });
  } finally {
    cleanUp();
  }
}
