import { judgeCloudInit } from './cloud-init.ts';
import { type OutputLine, splitOutput } from './lines.ts';
import { judgeOtherAgents } from './other-agents.ts';
import { type BootVerdict, type KnownOfBoot, type LocatedVerdict, verdictFrom } from './verdict.ts';

/** EC2 keeps the last 64 KB of a console. The margin allows for characters of several bytes. */
const FULL_CONSOLE_LENGTH = 60_000;

export interface BootReading extends LocatedVerdict {
  /** The whole output, unmasked. It must not be stored, logged or posted. */
  lines: OutputLine[];
}

/** Judges an instance's first boot by its console or its cloud-init.log, and keeps the lines for an excerpt. */
export function readBoot(output: string, known: KnownOfBoot = {}): BootReading {
  const lines = splitOutput(output);
  const isFull = output.length >= FULL_CONSOLE_LENGTH;
  const judged = judgeCloudInit(lines, { ...known, isFull }) ?? judgeOtherAgents(lines, known);
  if (judged) return { ...judged, lines };
  if (lines.length === 0) return { verdict: verdictFrom('no-output'), lines };
  const hasScriptOutput = lines.some(({ program }) => program === 'cloud-init');
  return { verdict: verdictFrom(hasScriptOutput ? 'fragment' : 'no-agent'), lines };
}

/** The verdict alone, which holds none of the output. */
export function judgeBoot(output: string, known: KnownOfBoot = {}): BootVerdict {
  return readBoot(output, known).verdict;
}
