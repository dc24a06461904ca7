// EC2Launch and Bottlerocket print some failures, but no line that says that user data worked.
import type { OutputLine } from './lines.ts';
import {
  type BootAgent,
  type BootEvidence,
  type KnownOfBoot,
  type LocatedVerdict,
  verdictFrom,
} from './verdict.ts';

/** The first of these that any line matches decides. */
const SIGNS: [BootAgent, BootEvidence, RegExp][] = [
  ['ec2launch', 'unknown-format', /User data format: unrecognized/],
  ['ec2launch', 'agent-failed', /Error EC2Launch service is stopping/],
  ['ec2launch', 'result-not-shown', /Message: Windows is Ready to use/i],
  [
    'ec2launch',
    'not-finished',
    /Windows is (?:still )?being configured|Windows sysprep configuration|EC2 ?Launch v/,
  ],
  ['bottlerocket', 'invalid-toml', /Error parsing TOML user data|TOML data did not contain 'settings'/],
  ['bottlerocket', 'agent-failed', /Failed to start .{0,60}(?:userdata configuration|early-boot-config)/],
  ['bottlerocket', 'result-not-shown', /(?:Finished|Started) Bottlerocket userdata configuration/],
  ['bottlerocket', 'fragment', /Welcome to Bottlerocket|Bottlerocket userdata configuration/],
];

export function judgeOtherAgents(
  lines: OutputLine[],
  { firstBoot }: KnownOfBoot,
): LocatedVerdict | undefined {
  for (const [agent, evidence, pattern] of SIGNS) {
    const at = lines.findIndex(({ text, program }) => program !== 'cloud-init' && pattern.test(text));
    if (at < 0) continue;
    return { verdict: verdictFrom(firstBoot === false ? 'later-boot' : evidence, { agent }), at };
  }
  return undefined;
}
