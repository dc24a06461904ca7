import { uniq } from 'es-toolkit';
import { firstFault } from '../../../userdata/faults.ts';
import { lint, RERUN_RULES } from '../../../userdata/lint.ts';
import type { PartKind, UserData } from '../../../userdata/types.ts';
import { asMapping } from '../../../userdata/values.ts';
import { draftLinux } from './linux.ts';
import { packLinux, packWindows } from './pack.ts';
import type { Platform } from './protocol.ts';
import { CannotRun, type Draft } from './step.ts';
import { thinScriptStep } from './thin-script.ts';
import { draftWindows } from './windows.ts';

interface RunRequest {
  desired: UserData;
  /** What the guest last attempted, if known. Cloud-config keys that it shares with `desired` are left alone. */
  ran?: UserData | undefined;
  /** Whether that attempt failed or has no known outcome, so that its modules must be applied again. */
  ranFailed?: boolean | undefined;
  platform: Platform;
  subject: 'userData' | 'script';
}

export interface RunPlan {
  /** What the guest will do, in order. Like the warnings, they hold none of the content. */
  steps: string[];
  warnings: string[];
  /** What the guest downloads. It holds the content, secrets included. */
  payload: Uint8Array;
}

const UNSUPPORTED: Partial<Record<PartKind, string>> = {
  include: 'It uses #include, so what would run is not what was approved.',
  jinja: 'It is a Jinja template, which only cloud-init can render, at boot.',
  'part-handler': 'It has a part handler, which only works inside cloud-init, at boot.',
  jsonp: 'It patches the cloud-config with #cloud-config-jsonp, which only works at boot.',
  ec2launch: 'It is a list of EC2Launch tasks, which only the launch agent can carry out.',
  bottlerocket: 'It holds Bottlerocket settings, which are applied only at first boot.',
  ignition: 'It is an Ignition config, which is applied only at first boot.',
  nodeadm: 'It configures an EKS node, which nodeadm does at boot.',
};

function checkUserData(userData: UserData): void {
  const { format, parts } = userData;
  const fault = firstFault(userData);
  if (fault) throw new CannotRun(`The desired version would not work at boot. ${fault.message} ${fault.fix}`);
  if (format === 'unknown')
    throw new CannotRun('The desired version is in no format that a boot agent runs.');
  for (const part of parts) {
    const why = UNSUPPORTED[part.kind];
    if (why) throw new CannotRun(`The desired version cannot be run on a live instance. ${why}`);
    if (part.launchIndex !== undefined || 'launch-index' in asMapping(part.value)) {
      throw new CannotRun('A part has a Launch-Index, so it is meant for only some instances of a launch.');
    }
  }
}

function draft(request: RunRequest): Draft {
  const { desired, platform, subject } = request;
  if (desired.bytes.length === 0) throw new CannotRun('The desired version is empty.');
  if (subject === 'script') return { steps: [thinScriptStep(desired.bytes, platform)], warnings: [] };
  checkUserData(desired);
  return platform === 'linux' ? draftLinux(request) : draftWindows(desired);
}

function rerunWarnings(desired: UserData): string[] {
  return lint(desired, { sizeLimit: false })
    .filter(({ rule }) => RERUN_RULES.has(rule))
    .map(({ message, line }) => (line === undefined ? message : `Line ${line}: ${message}`));
}

/** Decides what the `run` remedy executes in a guest, or why it will not. The same request gives the same bytes. */
export function planRun(request: RunRequest): RunPlan | { refusal: string } {
  try {
    const { steps, warnings } = draft(request);
    if (steps.length === 0) {
      return {
        refusal: 'There is nothing to run: the desired version has no script, and no setting to apply.',
      };
    }
    return {
      steps: steps.map((step) => step.description),
      warnings: uniq([...rerunWarnings(request.desired), ...warnings]),
      payload: request.platform === 'linux' ? packLinux(steps) : packWindows(steps),
    };
  } catch (error) {
    if (error instanceof CannotRun) return { refusal: error.message };
    throw error;
  }
}
