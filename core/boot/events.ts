// The lines of cloud-init 0.7.6 and later that bear on a verdict.
// These come from cloud-init's source code, and were not seen in a real boot: `Failed running` (through 20.2),
// `Received signal` (from 25.2), `No instance datasource found`, `Failed to shellify`, `Unhandled unknown content-type`,
// `Failed decompressing`, `Fetching from`, `skipping`, and a signal or systemd's `Failed to start` in an earlier stage.
import type { OutputLine } from './lines.ts';
import { moduleName } from './modules.ts';
import type { BootEvidence } from './verdict.ts';

export const STAGES = ['init-local', 'init', 'modules:config', 'modules:final'];

/** The clock of a line that says "at DATE. Up N seconds". Both are NaN where it cannot be read. */
export interface Clock {
  time: number;
  /** When the kernel started, which is the same for all lines of one boot. */
  bootedAt: number;
}

type Meaning =
  | ({ kind: 'stage'; stage: string; version: string; text: string } & Clock)
  | ({ kind: 'finished'; version: string } & Clock)
  | {
      kind: 'failure';
      evidence: BootEvidence;
      module?: string | undefined;
      exitCode?: number;
      /** cloud-init also writes this line when a shutdown stops it. */
      orStopped?: boolean;
    }
  | { kind: 'instance'; id: string; isNew: boolean }
  | { kind: 'module-started'; module: string | undefined }
  | { kind: 'exit-code'; exitCode: number }
  | { kind: 'merge-failed'; mayBeEmpty: boolean }
  | { kind: PlainKind };

type PlainKind =
  | 'kernel-started'
  | 'restarting'
  | 'killing-all'
  | 'signal'
  | 'planned-reboot'
  | 'final-stage-ended'
  | 'no-header'
  | 'yaml-error'
  | 'key-generated'
  | 'host-key-saved'
  | 'other-key-saved'
  | 'host-keys-shown'
  | 'already-ran'
  | 'scripts-ran'
  | 'nodeadm';

export type BootEvent = Meaning & {
  /** The index of its line. */
  at: number;
  /** The date that cloud-init's logger gave it, in the instance's time zone. */
  loggedAt?: number;
};

type LinePattern = [RegExp, PlainKind | ((match: RegExpExecArray) => Meaning | undefined)];

function clockOf(text: string): Clock {
  const time = Date.parse(/ at (\w{3}, \d\d \w{3} \d{4} [\d:]{8} [+-]\d{4})/.exec(text)?.[1] ?? '');
  return { time, bootedAt: time - 1000 * Number(/ Up ([\d.]+) seconds/.exec(text)?.[1]) };
}

const failure = (evidence: BootEvidence, module?: string): Meaning => ({ kind: 'failure', evidence, module });
const moduleFailure = ([, name]: RegExpExecArray) => failure('module-failed', moduleName(name));

/** cloud-init prints these bare on the console, and also logs them. */
const ANNOUNCEMENTS: LinePattern[] = [
  [
    /^Cloud-init v\. (\S+) running '(init-local|init|modules:config|modules:final)' at /,
    ({ 1: version = '', 2: stage = '', input: text }) => ({
      kind: 'stage',
      stage,
      version,
      text: text.trimEnd(),
      ...clockOf(text),
    }),
  ],
  [
    /^Cloud-init v\. (\S+) finished at /,
    ({ 1: version = '', input }) => ({ kind: 'finished', version, ...clockOf(input) }),
  ],
  [/^Cloud-init \S+ received (?:SIG|signal )|^Received signal \w+ resulting in exit/, 'signal'],
  // From 24.4.1 to 25.1 the stack that follows that message overwrites it.
  [/^ *Filename: \/usr\/lib(?:64)?\/python3\S*$/, 'signal'],
  // From 25.1 only that stack shows on the console that cloud-init itself asked for the reboot.
  [/^ *Function: _fire_reboot$/, 'planned-reboot'],
];

/** Warnings reach both the console and the log. Those not listed, such as the schema's, may be about the image. */
const WARNINGS: LinePattern[] = [
  [/^Failed to run module (\S+) \(/, moduleFailure],
  [/^Running (?:module )?(\S+) \(/, moduleFailure],
  [/^Failed to run (bootcmd) module/, moduleFailure],
  [/^Failed to shellify (bootcmd)?/, ([, name = 'runcmd']) => failure('module-failed', name)],
  [/^Boothooks (?:script|unknown error) /, () => failure('module-failed', 'boothook')],
  [
    /^Failed running \/var\/lib\/cloud\/instance\/scripts\/[^/ ]+ \[(-?\d{1,3})\]/,
    ([, code]) => ({
      kind: 'failure',
      evidence: 'module-failed',
      module: 'scripts-user',
      exitCode: Number(code),
    }),
  ],
  [/^failed stage |^Consuming user data failed/, () => failure('agent-failed')],
  [
    /^No instance datasource found|^Can not apply stage |^Used fallback datasource/,
    () => failure('no-datasource'),
  ],
  // On an EKS node these parts are for nodeadm, and cloud-init warns of them at every healthy boot.
  [/^Unhandled unknown content-type \(application\/node\.eks\.aws\)/, 'nodeadm'],
  [/^Unhandled non-multipart \S+ userdata: '(?:b')?apiVersion: node\.eks/, 'nodeadm'],
  [/^Unhandled non-multipart /, 'no-header'],
  [/^Unhandled unknown content-type /, () => failure('unknown-format')],
  [/^Failed loading yaml blob/, 'yaml-error'],
  [
    /^Failed at merging in cloud config part from [^:]*(: (?!empty cloud config))?/,
    ([, otherReason]) => ({ kind: 'merge-failed', mayBeEmpty: !otherReason }),
  ],
  [
    /^Ignoring jinja template for |^Failed decompressing payload |^Fetching from |^Failed calling handler /,
    () => failure('unreadable-part'),
  ],
  [/^skipping \/var\/lib\/cloud\/instance\/scripts\/\S+ as its not exec/, () => failure('not-executable')],
  [/^Rebooting after upgrade or install/, 'planned-reboot'],
];

/** Only cloud-init.log has these. */
const DEBUG_RECORDS: LinePattern[] = [
  [
    /^(?:\[\w+\] )?\S+ will now be targeting instance id: ([\w:-]+)(\. new=True)?/,
    ([, id = '', isNew]) => ({ kind: 'instance', id, isNew: Boolean(isNew) }),
  ],
  [/^config-(?:ssh|scripts[-_]user) already ran/, 'already-ran'],
  [/^finish: \S+ SUCCESS: config-scripts[-_]user previously ran/, 'already-ran'],
  [/^finish: \S+ SUCCESS: config-scripts[-_]user ran successfully/, 'scripts-ran'],
  [
    /^finish: [\w-]+\/config-(\S+): FAIL/,
    ([, name]) => ({ kind: 'failure', evidence: 'module-failed', module: moduleName(name), orStopped: true }),
  ],
  [/^Running config-final[-_]message using lock|^finish: modules-final: SUCCESS/, 'final-stage-ended'],
  [/^\*{3}WARNING\*{3} Rebooting after upgrade or install/, 'planned-reboot'],
  [/^finish: modules-final: FAIL/, () => failure('agent-failed')],
  [/^Running config-(\S+) using lock/, ([, name]) => ({ kind: 'module-started', module: moduleName(name) })],
];

/** In the log, this continues the record of a failed command. */
const EXIT_CODE: LinePattern = [
  /^Exit code: (-?\d{1,3})\b/,
  ([, code]) => ({ kind: 'exit-code', exitCode: Number(code) }),
];

/** What ssh-keygen and cloud-init print about host keys, which are made once for each instance. */
const HOST_KEYS: LinePattern[] = [
  [/^Generating public\/private /, 'key-generated'],
  [/^Your identification has been saved in \/etc\/ssh\/ssh_host_/, 'host-key-saved'],
  [/^Your identification has been saved in /, 'other-key-saved'],
  [/-----BEGIN SSH HOST KEY /, 'host-keys-shown'],
];

/** systemd cuts a unit's name or its description short, so either will do. */
const FINAL_UNIT = /cloud-final\.|cloud user\/final scripts|Cloud-init: Final Stage/;
const EARLIER_UNIT =
  /cloud-(?:init|init-local|init-network|config)\.service|cloud-init job|specified in cloud-config|Cloud-init: \w+ Stage/;
const NODEADM_UNIT = /nodeadm-(?:co|run)|EKS Nodeadm (?:Config|Run)/;

function failedUnit({ input }: RegExpExecArray): Meaning | undefined {
  // A stage that is killed, as for lack of memory, logs nothing, and the later ones still run to `finished`.
  if (FINAL_UNIT.test(input) || EARLIER_UNIT.test(input)) return failure('agent-failed');
  if (!NODEADM_UNIT.test(input)) return undefined;
  return failure('module-failed', /nodeadm-run|Nodeadm Run/.test(input) ? 'nodeadm-run' : 'nodeadm-config');
}

/** From the kernel, systemd and nodeadm. A verdict needs none of systemd's lines, which many consoles lack. */
const SYSTEM_LINES: LinePattern[] = [
  [/^Linux version \d/, 'kernel-started'],
  [/^(?:reboot: )?Restarting system/, 'restarting'],
  [/^Sending SIGTERM to remaining processes/, 'killing-all'],
  [/^(?:\[?FAILED\]? )?Failed to start /, failedUnit],
  [
    /"msg":"Command failed"|\bfatal\s+\S*main\.go:\d+\s+Command failed/,
    () => failure('module-failed', 'nodeadm'),
  ],
  [NODEADM_UNIT, 'nodeadm'],
  [
    /^(?:\[ +OK +\] )?(?:Finished|Started) /,
    ({ input }) => (FINAL_UNIT.test(input) ? { kind: 'final-stage-ended' } : undefined),
  ],
];

function firstMatch(rules: LinePattern[], text: string): Meaning | undefined {
  for (const [pattern, meaning] of rules) {
    const match = pattern.exec(text);
    if (match) return typeof meaning === 'string' ? { kind: meaning } : meaning(match);
  }
  return undefined;
}

/** True for what precedes cloud-init's words when a script quotes them, as `set -x` and `grep` commands do. */
const isQuoting = (prefix: string): boolean => /^\+|['"`]/.test(prefix);

/**
 * cloud-init shares its output with the scripts. When one's last line has no line end, as with a reply from `curl`,
 * cloud-init's next line is glued to it. Such a line is known by its own date.
 */
const GLUED_RECORD = /(?<!['"`])\d{4}-\d\d-\d\d [\d:]{8},\d{3} - [\w.]+\[WARNING\]: /;
const GLUED_END = /Cloud-init v\. \S+ finished at \w{3}, \d\d \w{3} \d{4} .{0,200} Up [\d.]+ seconds\s*$/;

function withoutGluedOutput(text: string, ownLine: RegExp): string {
  return text.startsWith('+') ? text : text.slice(Math.max(0, text.search(ownLine)));
}

/** A line from cloud-init's logger: `DATE - util.py[WARNING]: MESSAGE`. What precedes the level varies. */
function logRecord(line: OutputLine) {
  const text = withoutGluedOutput(line.text, GLUED_RECORD);
  const marker = /\w\[([A-Z]+)\]: /.exec(text);
  if (!marker || isQuoting(text.slice(0, marker.index))) return undefined;
  const date = /^\d{4}-\d\d-\d\d [\d:]{8}/.exec(text)?.[0];
  return {
    isWarning: /WARN|ERROR|CRITICAL/.test(marker[1] ?? ''),
    message: text.slice(marker.index + marker[0].length),
    loggedAt: date ? Date.parse(`${date}Z`) : Number.NaN,
  };
}

/** With no program's prefix to mark its start, an announcement may follow a prompt or a log viewer's date. */
function announcement({ text: whole, program }: OutputLine): Meaning | undefined {
  const text = withoutGluedOutput(whole, GLUED_END);
  const start = program ? 0 : Math.max(0, text.search(/Cloud-init \S|Received signal /));
  return isQuoting(text.slice(0, start)) ? undefined : firstMatch(ANNOUNCEMENTS, text.slice(start));
}

/** Tells cloud-init.log from a console, onto which a script may have copied that log. */
export function isCloudInitLog(lines: OutputLine[]): boolean {
  for (const line of lines) {
    const record = logRecord(line);
    if (line.hasKernelTime || (!record && announcement(line))) return false;
    if (record && !record.isWarning) return true;
  }
  return false;
}

function meaningOnConsole(line: OutputLine): Meaning | undefined {
  const { text, program } = line;
  if (program === 'nodeadm')
    return text.includes('Command failed') ? failure('module-failed', 'nodeadm') : { kind: 'nodeadm' };
  const isFromSystem = program === undefined || program.startsWith('systemd');
  return (
    announcement(line) ??
    firstMatch(HOST_KEYS, text) ??
    (isFromSystem ? firstMatch(SYSTEM_LINES, text) : undefined)
  );
}

export function findEvents(lines: OutputLine[], isLog: boolean): BootEvent[] {
  const logged = isLog ? [...ANNOUNCEMENTS, ...DEBUG_RECORDS] : [];
  const warned = [...WARNINGS, ...ANNOUNCEMENTS];
  return lines.flatMap((line, at): BootEvent | [] => {
    const record = logRecord(line);
    if (record) {
      const meaning = firstMatch(record.isWarning ? warned : logged, record.message);
      return meaning ? { ...meaning, at, loggedAt: record.loggedAt } : [];
    }
    const meaning = isLog ? firstMatch([EXIT_CODE], line.text) : meaningOnConsole(line);
    return meaning ? { ...meaning, at } : [];
  });
}
