import type { BootAgent, BootEvidence, BootVerdict } from './verdict.ts';

const AGENT_NAMES: Record<BootAgent, string> = {
  'cloud-init': 'cloud-init',
  ec2launch: 'EC2Launch',
  bottlerocket: 'Bottlerocket',
  nodeadm: 'nodeadm',
};

function describeModuleFailure({ agent, module, exitCode }: BootVerdict): string {
  if (agent === 'nodeadm') return `${module ?? 'nodeadm'} failed.`;
  const code = exitCode === undefined ? '' : ` with exit code ${exitCode}`;
  if (module === 'scripts-user')
    return `A script or runcmd failed${code} (cloud-init's module scripts-user).`;
  return module ? `cloud-init's module ${module} failed${code}.` : 'A module of cloud-init failed.';
}

/** One sentence that says what the output showed. It quotes none of it. */
export function describeBoot(verdict: BootVerdict): string {
  const agent = verdict.agent ? AGENT_NAMES[verdict.agent] : 'The boot agent';
  const sentences: Record<BootEvidence, string> = {
    finished: `The first boot ran to its end, and ${agent} reported no failure.`,
    'module-failed': describeModuleFailure(verdict),
    'agent-failed': `${agent} stopped with an error.`,
    'no-datasource': `${agent} could not read the instance metadata, so it never got the user data.`,
    'unknown-format': `${agent} did not recognize the format of the user data, or of one part, and skipped it.`,
    'invalid-yaml': `${agent} could not load the cloud-config as YAML, and skipped it.`,
    'invalid-toml': `${agent} could not load the user data as TOML settings.`,
    'unreadable-part': `${agent} could not fetch, unpack or render a part of the user data, and skipped it.`,
    'not-executable': `${agent} skipped a script that it was not allowed to execute.`,
    'shut-down': `The machine shut down or restarted before ${agent} finished.`,
    'not-finished': `${agent} has started and has not finished.`,
    'powered-off': `${agent} was still running when the output ends, at a power-off.`,
    'later-boot': 'The output is from a later boot, which says nothing about the first.',
    'maybe-later-boot': 'The output shows a clean boot, but nothing shows that it was the first.',
    'start-missing': 'The start of the boot is missing from the output, and the rest shows no failure.',
    'end-missing': `The scripts have ended with no failure so far, but ${agent}'s last line is missing. A final_message replaces it.`,
    fragment: 'The output shows only a part of a boot, with no failure in it.',
    'result-not-shown': `${agent} printed no failure, and does not print whether user data worked.`,
    'no-agent': 'The output has no line from cloud-init, EC2Launch, Bottlerocket or nodeadm.',
    'no-output': 'There is no output.',
  };
  return sentences[verdict.evidence];
}

const AGENT_LOGS: Record<BootAgent, string> = {
  'cloud-init': '/var/log/cloud-init.log',
  ec2launch: 'C:\\ProgramData\\Amazon\\EC2Launch\\log\\agent.log',
  bottlerocket: 'the journal of early-boot-config',
  nodeadm: 'the journals of nodeadm-config and nodeadm-run',
};

const RELAUNCH = 'launch a new instance: a reboot does not run user data again';

/** What to do about a verdict, as plain text. Undefined if the boot succeeded. */
export function adviseOnBoot({
  outcome,
  evidence,
  agent = 'cloud-init',
  module,
}: BootVerdict): string | undefined {
  const readLog = `Read ${AGENT_LOGS[agent]} on the instance`;
  if (evidence === 'no-datasource')
    return 'Check that the instance metadata service is enabled, and that the image supports IMDSv2 if that is required.';
  if (evidence === 'not-executable')
    return `Check that the image does not mount /var/lib/cloud with noexec. Then ${RELAUNCH}.`;
  switch (outcome) {
    case 'succeeded':
      return undefined;
    case 'failed':
      return module === 'scripts-user'
        ? `The script's output is in /var/log/cloud-init-output.log on the instance. Fix the cause, then ${RELAUNCH}.`
        : `${readLog}. The cause may be in the user data or in the image. Fix it, then launch a new instance.`;
    case 'ignored':
      return 'Run userdata-drift lint on the user data to find the mistake. Fix it, then launch a new instance.';
    case 'interrupted':
      return `If a script reboots, use cloud-config's power_state instead, which waits for the end. Then ${RELAUNCH}.`;
    case 'running':
      return `If it stays so, look for a command that waits for input, a lock or the network. ${readLog}.`;
    case 'unknown':
      return `${readLog}.`;
  }
}
