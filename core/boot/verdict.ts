import * as z from 'zod';

export const BootOutcome = z.enum(['succeeded', 'failed', 'ignored', 'interrupted', 'running', 'unknown']);
export type BootOutcome = z.infer<typeof BootOutcome>;

/** The program that reads user data on the instance. */
export const BootAgent = z.enum(['cloud-init', 'ec2launch', 'bottlerocket', 'nodeadm']);
export type BootAgent = z.infer<typeof BootAgent>;

/** What the output showed, in our own words. Each has one outcome, and one sentence in wording.ts. */
export const BootEvidence = z.enum([
  'finished',
  'module-failed',
  'agent-failed',
  'no-datasource',
  'unknown-format',
  'invalid-yaml',
  'invalid-toml',
  'unreadable-part',
  'not-executable',
  'shut-down',
  'not-finished',
  'powered-off',
  'later-boot',
  'maybe-later-boot',
  'start-missing',
  'end-missing',
  'fragment',
  'result-not-shown',
  'no-agent',
  'no-output',
]);
export type BootEvidence = z.infer<typeof BootEvidence>;

const OUTCOMES: Record<BootEvidence, BootOutcome> = {
  finished: 'succeeded',
  'module-failed': 'failed',
  'agent-failed': 'failed',
  'no-datasource': 'failed',
  'unknown-format': 'ignored',
  'invalid-yaml': 'ignored',
  'invalid-toml': 'ignored',
  'unreadable-part': 'ignored',
  'not-executable': 'ignored',
  'shut-down': 'interrupted',
  'not-finished': 'running',
  'powered-off': 'running',
  'later-boot': 'unknown',
  'maybe-later-boot': 'unknown',
  'start-missing': 'unknown',
  'end-missing': 'unknown',
  fragment: 'unknown',
  'result-not-shown': 'unknown',
  'no-agent': 'unknown',
  'no-output': 'unknown',
};

/** How a first boot went. It quotes no output, so it is safe to store and to post. */
export const BootVerdict = z.object({
  outcome: BootOutcome,
  evidence: BootEvidence,
  agent: BootAgent.optional(),
  /** A plain identifier, always spelt with hyphens: `scripts-user`. */
  module: z.string().optional(),
  exitCode: z.number().int().optional(),
});
export type BootVerdict = z.infer<typeof BootVerdict>;

/** What EC2 says about the instance, which its output cannot. */
export interface KnownOfBoot {
  /** False once it has been stopped and started. A reboot from inside does not count: the output shows those. */
  firstBoot?: boolean | undefined;
  /** When it was launched. */
  launchedAt?: number | undefined;
  /** It is stopped or terminated. */
  stopped?: boolean | undefined;
}

/** A verdict, and the index of the line that shows its failure. */
export interface LocatedVerdict {
  verdict: BootVerdict;
  at?: number | undefined;
}

export function verdictFrom(
  evidence: BootEvidence,
  details: Omit<BootVerdict, 'outcome' | 'evidence'> = {},
): BootVerdict {
  return { outcome: OUTCOMES[evidence], evidence, ...details };
}

export function isFailure({ outcome }: { outcome: BootOutcome }): boolean {
  return outcome === 'failed' || outcome === 'ignored' || outcome === 'interrupted';
}

/** True for a verdict to keep. `running` and `unknown` may change at the next read. */
export function isFinal(verdict: { outcome: BootOutcome }): boolean {
  return verdict.outcome === 'succeeded' || isFailure(verdict);
}

const UNKNOWN_FOR_GOOD: BootEvidence[] = [
  'later-boot',
  'maybe-later-boot',
  'start-missing',
  'result-not-shown',
];

/** True if reading the console again would tell no more. */
export function isOver(verdict: BootVerdict): boolean {
  return isFinal(verdict) || UNKNOWN_FOR_GOOD.includes(verdict.evidence);
}
