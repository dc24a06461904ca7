import * as z from 'zod';

/** The SSM Command document, under the same name in every Region. */
export const DOCUMENT_NAME = 'userdata-drift-run';

export type Platform = 'linux' | 'windows';

/** The document has one step for each platform. `GetCommandInvocation` needs it as `PluginName`. */
export const STEP_NAMES = { linux: 'linux', windows: 'windows' } as const satisfies Record<Platform, string>;

/**
 * SSM pastes each value between single quotes, so no pattern admits a quote, a space or a brace.
 * The agent's RE2 refuses repeat counts over 1,000: lengths go in `maxChars`.
 */
export const PARAMETERS = {
  url: {
    description: 'Presigned URL of the payload',
    allowedPattern: '^https?://[A-Za-z0-9.:-]+/[A-Za-z0-9._~/?&=%+-]+$',
    maxChars: 8192,
  },
  sha256: { description: 'SHA-256 of the payload', allowedPattern: '^[0-9a-f]{64}$', maxChars: 64 },
  approvalId: {
    description: 'A guest acts once for each approval',
    allowedPattern: '^[A-Za-z0-9][A-Za-z0-9_-]*$',
    maxChars: 128,
  },
  timeoutSeconds: {
    description: 'Limit for the download, the wait for boot and the run together',
    allowedPattern: '^[1-9][0-9]{0,5}$',
    maxChars: 6,
  },
} as const;

type ParameterName = keyof typeof PARAMETERS;

export interface Command {
  url: string;
  /** Of the plan's payload, not of the user data. */
  sha256: string;
  approvalId: string;
  timeoutSeconds: number;
}

/** The `Parameters` of `SendCommand`. Throws on a value that SSM would refuse, without quoting it. */
export function commandParameters(command: Command): Record<ParameterName, string[]> {
  const checked = (name: ParameterName): string[] => {
    const value = String(command[name]);
    const { allowedPattern, maxChars } = PARAMETERS[name];
    if (value.length > maxChars || !new RegExp(allowedPattern).test(value)) {
      throw new Error(`The document ${DOCUMENT_NAME} does not accept this ${name}.`);
    }
    return [value];
  };
  return {
    url: checked('url'),
    sha256: checked('sha256'),
    approvalId: checked('approvalId'),
    timeoutSeconds: checked('timeoutSeconds'),
  };
}

const OBSTACLES = {
  's3-unreachable':
    'The instance cannot reach S3. It needs a route to the internet or an S3 VPC endpoint in its route table.',
  's3-refused':
    'S3 refused the download. The link had expired, or a VPC endpoint policy does not allow our bucket.',
  'bad-hash': 'The download did not have the approved SHA-256, so it was discarded.',
  'no-downloader': 'The instance has neither curl nor wget. Install one of them.',
  'cannot-write': 'The instance could not write to its disk. Check that the disk is not full or read-only.',
  'still-booting': 'The boot agent has not finished, so the original user data may still be running.',
  busy: 'An earlier run is still in progress on the instance.',
  'no-cloud-init': 'The cloud-config needs cloud-init, which the instance does not have.',
  'no-deferred-files': 'The cloud-init on the instance does not support write_files with "defer".',
} as const;

/** Why a guest started nothing. */
type Obstacle = keyof typeof OBSTACLES;

type GuestAttempt =
  | { kind: 'succeeded' }
  /** `step` counts from 1 in the plan's steps, and is the first that failed. */
  | { kind: 'failed'; exitCode: number; step: number }
  | { kind: 'not-started'; why: Obstacle; message: string }
  | { kind: 'unknown' };

/** `already-ran`: the command arrived twice, or the guest rebooted under it. `earlier` is how the first ended. */
export type GuestOutcome = GuestAttempt | { kind: 'already-ran'; earlier: GuestAttempt };

const PREFIX = 'userdata-drift: ';
const obstacleSchema = z.enum(Object.keys(OBSTACLES) as Obstacle[]);

function readAttempt(report: string): GuestAttempt {
  if (report === 'succeeded') return { kind: 'succeeded' };
  const failed = /^failed exit=(-?\d+) step=(\d+)$/.exec(report);
  if (failed) return { kind: 'failed', exitCode: Number(failed[1]), step: Number(failed[2]) };
  const why = obstacleSchema.safeParse(/^not-started (\S+)$/.exec(report)?.[1]).data;
  return why ? { kind: 'not-started', why, message: OBSTACLES[why] } : { kind: 'unknown' };
}

/** Reads the one line that the document prints. A run that timed out or was killed prints none: `unknown`. */
export function readOutcome(stdout: string | undefined): GuestOutcome {
  const line = stdout?.split('\n').findLast((candidate) => candidate.startsWith(PREFIX));
  const report = line?.slice(PREFIX.length).trim() ?? '';
  const repeated = /^already-ran ?(.*)$/.exec(report);
  return repeated ? { kind: 'already-ran', earlier: readAttempt(repeated[1] ?? '') } : readAttempt(report);
}

/** Where a run's output stays on the instance, readable only by root or administrators. */
export function outputLocation(platform: Platform, approvalId: string): string {
  return platform === 'linux'
    ? `/var/lib/userdata-drift/${approvalId}/output.log`
    : `C:\\Program Files\\userdata-drift\\${approvalId}`;
}
