// What a simulated guest prints to its serial console. The lines follow cloud-init 22.2 and EC2Launch v2.

/** `hangs` never ends, and `silent` is an image whose agent prints nothing to the console. */
export type SimulatedOutcome = 'succeeded' | 'failed' | 'ignored' | 'interrupted' | 'hangs' | 'silent';

export interface ConsoleLine {
  at: number;
  text: string;
}

export interface SimulatedBoot {
  startedAt: number;
  durationMs: number;
  outcome: SimulatedOutcome;
  isFirst: boolean;
  windows: boolean;
  /** What the user's script prints. */
  output?: string | undefined;
  /** When a stop, a reboot or a termination ended it. */
  endedAt?: number | undefined;
}

/** A line, and how far through the boot it is printed, from 0 to 1. */
type Step = [progress: number, print: (at: Date, uptime: string) => string];

const AGENT = 'Cloud-init v. 22.2.2';
const KERNEL: Step = [0, () => '[    0.000000] Linux version 6.1.0 (sandbox)'];
const SCRIPT_STARTS = 0.4;

const date = (at: Date) => at.toUTCString().replace('GMT', '+0000');
const logTime = (at: Date) => at.toISOString().replace('T', ' ').replace('.', ',').replace('Z', '');
const warning = (source: string, text: string) => (at: Date) =>
  `${logTime(at)} - ${source}[WARNING]: ${text}`;
const stage = (name: string) => (at: Date, uptime: string) =>
  `${AGENT} running '${name}' at ${date(at)}. Up ${uptime} seconds.`;

const terminated = (at: Date) =>
  `${logTime(at)} - util.py[WARNING]: Cloud-init 22.2.2 received SIGTERM, exiting...`;
const finished = (at: Date, uptime: string) =>
  `${AGENT} finished at ${date(at)}. Datasource DataSourceEc2.  Up ${uptime} seconds`;
const unhandled = warning(
  '__init__.py',
  "Unhandled non-multipart (text/x-not-multipart) userdata: 'b'echo sandbox'...'",
);
const scriptFailed = warning(
  'cc_scripts_user.py',
  'Failed to run module scripts-user (scripts in /var/lib/cloud/instance/scripts)',
);

function cloudInitSteps({ outcome, isFirst, output }: SimulatedBoot): Step[] {
  const when = (condition: unknown, step: Step) => (condition ? [step] : []);
  return [
    KERNEL,
    [0.01, stage('init-local')],
    [0.02, stage('init')],
    ...when(outcome === 'ignored', [0.02, unhandled]),
    ...when(isFirst, [0.03, () => 'Generating public/private ed25519 key pair.']),
    [0.04, stage('modules:config')],
    [0.05, stage('modules:final')],
    ...when(output, [SCRIPT_STARTS, () => String(output)]),
    ...when(outcome === 'failed', [1, scriptFailed]),
    ...when(outcome !== 'hangs', [1, outcome === 'interrupted' ? terminated : finished]),
  ];
}

const WINDOWS_STEPS: Step[] = [
  [0.05, (at) => `${logTime(at)}: EC2LaunchTelemetry: IsUserDataScheduledPerBoot=false`],
  [1, (at) => `${logTime(at)}: Message: Windows is Ready to use`],
];

function stepsOf(boot: SimulatedBoot): Step[] {
  if (boot.outcome === 'silent') return [KERNEL];
  return boot.windows ? WINDOWS_STEPS : cloudInitSteps(boot);
}

/** Every line of one boot, including those whose time has not come. */
export function linesOf(boot: SimulatedBoot): ConsoleLine[] {
  const { startedAt, durationMs, outcome, windows, endedAt = Number.POSITIVE_INFINITY } = boot;
  const lines = stepsOf(boot)
    .map(([progress, print]) => {
      const at = startedAt + progress * durationMs;
      return { at, text: print(new Date(at), ((at - startedAt) / 1000).toFixed(2)) };
    })
    .filter(({ at }) => at <= endedAt);
  const isUnfinished = outcome === 'hangs' || endedAt < startedAt + durationMs;
  const isCutShort = boot.endedAt !== undefined && isUnfinished && outcome !== 'silent' && !windows;
  return isCutShort ? [...lines, { at: endedAt, text: terminated(new Date(endedAt)) }] : lines;
}
