import { memoize } from 'es-toolkit';
import { isSensitive, WITHHELD, WITHHELD_LINT } from '../checks/sensitive.ts';
import type { Instance } from '../model/instance.ts';
import type { Subject } from '../model/knowledge.ts';
import { counted } from '../model/plural.ts';
import type { Target } from '../model/remedy.ts';
import type { Row } from '../model/row.ts';
import { HOUR, SECOND } from '../model/time.ts';
import { TooSlowError, withTimeLimit } from '../model/time-limit.ts';
import { loadContent } from '../store/contents.ts';
import type { Service } from '../store/service.ts';
import { decode } from '../userdata/decode.ts';
import { sha256 } from '../userdata/hash.ts';
import type * as Lint from '../userdata/lint.ts';
import { timing } from '../userdata/timing.ts';
import type { UserData } from '../userdata/types.ts';
import type { Refusal } from './interface.ts';
import type { RunPlan } from './run/payload/plan.ts';

type Wanted = Pick<Target, 'subject' | 'desiredHash' | 'ranHash' | 'ranFailed' | 'group'>;

/** What of the instance an answer depends on. Answers about sensitive content quote none of it. */
type HostFacts = Pick<Instance, 'platform'> & { sensitive: boolean };

const hostFactsOf = ({ instance, knowledge }: Row): HostFacts => ({
  platform: instance.platform,
  sensitive: isSensitive(knowledge),
});

/** Answers questions about content, and remembers the answers: a fleet mostly shares one version. */
export interface ContentReader {
  /** Why the desired version may trigger no remedy. */
  flaw(wanted: Wanted, row: Row): Promise<string | undefined>;
  plan(wanted: Wanted, row: Row): Promise<RunPlan | Refusal>;
  /** Whether a restart ends with a `run`. It needs none if all of the desired version executes at boot. */
  runsAfterRestart(target: Target): Promise<boolean>;
}

const WINDOWS_FORMATS: UserData['format'][] = ['windows', 'ec2launch'];

const EMPTY = 'The desired version is empty.';

function flawOf(
  desired: UserData,
  subject: Subject,
  { platform, sensitive }: HostFacts,
  { lint, lintScript }: typeof Lint,
): string | undefined {
  if (desired.format === 'empty') return EMPTY;
  const problems = subject === 'script' ? lintScript(desired.bytes, platform) : lint(desired);
  const error = problems.find(({ severity }) => severity === 'error');
  if (error && sensitive)
    return `The desired version is invalid (${error.rule}). ${WITHHELD_LINT.message} ${WITHHELD_LINT.fix}`;
  if (error) return `The desired version is invalid. ${error.message} ${error.fix}`;
  // No boot agent reads a thin bootstrap's script. Whether it suits the platform is for the plan to say.
  if (subject === 'script') return undefined;
  const isForWindows = WINDOWS_FORMATS.includes(desired.format);
  if (isForWindows === (platform === 'windows')) return undefined;
  const [meant, actual] = isForWindows ? ['Windows', 'Linux'] : ['Linux', 'Windows'];
  return `The desired version is for ${meant}, and this instance runs ${actual}. Give it a source of its own.`;
}

/** Refusals and warnings can name the content's keys, files and commands. */
function withoutExcerpts(plan: RunPlan | Refusal): RunPlan | Refusal {
  if ('refusal' in plan)
    return { refusal: `The desired version cannot be run on a live instance. ${WITHHELD}` };
  if (plan.warnings.length === 0) return plan;
  return {
    ...plan,
    warnings: [
      `Running it has ${counted(plan.warnings.length, 'warning')}. ${WITHHELD} ${WITHHELD_LINT.fix}`,
    ],
  };
}

const CHECK_LIMIT = 5 * SECOND;
const TOO_SLOW = 'The desired version took too long to check.';

/** By hash: when it may be tried again. Otherwise every redraw of its alert would wait for it anew. */
const tooSlow = new Map<string, number>();

/** One version's content must not hold up the alerts and rollouts of all the others. */
function inTime<Result>({ bytes }: UserData, check: () => Result, otherwise: Result): Result {
  const hash = sha256(bytes);
  if ((tooSlow.get(hash) ?? 0) > Date.now()) return otherwise;
  try {
    return withTimeLimit(CHECK_LIMIT, check);
  } catch (error) {
    if (!(error instanceof TooSlowError)) throw error;
    tooSlow.set(hash, Date.now() + HOUR);
    return otherwise;
  }
}

export async function loadDesired({ deployment }: Service, { desiredHash }: Wanted): Promise<Uint8Array> {
  if (!desiredHash) throw new Error('A remedy needs a desired version');
  return loadContent(deployment, desiredHash);
}

export function contentReader(service: Service): ContentReader {
  const load = memoize(async (hash: string | undefined) =>
    decode(hash ? await loadContent(service.deployment, hash) : new Uint8Array()),
  );
  const flaw = memoize(
    async ({ desiredHash, subject, ...host }: Wanted & HostFacts) => {
      const desired = await load(desiredHash);
      // The lint and its parsers are a tenth of a function's code, and most invocations need none of it.
      const lint = await import('../userdata/lint.ts');
      return inTime(desired, () => flawOf(desired, subject, host, lint), TOO_SLOW);
    },
    { getCacheKey: (key) => [key.desiredHash, key.subject, key.platform, key.sensitive].join(' ') },
  );
  const plan = memoize(
    async ({ desiredHash, ranHash, ranFailed, subject, platform }: Wanted & Pick<Instance, 'platform'>) => {
      const { planRun } = await import('./run/payload/plan.ts');
      const ran = ranHash ? await load(ranHash) : undefined;
      const desired = await load(desiredHash);
      return inTime(desired, () => planRun({ desired, ran, ranFailed, platform, subject }), {
        refusal: TOO_SLOW,
      });
    },
    {
      getCacheKey: (key) =>
        [key.desiredHash, key.ranHash, key.ranFailed, key.subject, key.platform].join(' '),
    },
  );
  return {
    async flaw(wanted, row) {
      const found = await flaw({ ...wanted, ...hostFactsOf(row) });
      // A group that is configured by its image alone has no user data, and loses none.
      return found === EMPTY && wanted.group?.imageOnly ? undefined : found;
    },
    async plan(wanted, row) {
      const { platform, sensitive } = hostFactsOf(row);
      const whole = await plan({ ...wanted, platform });
      return sensitive ? withoutExcerpts(whole) : whole;
    },
    runsAfterRestart: async ({ run, desiredHash }) => run && timing(await load(desiredHash)) !== 'every-boot',
  };
}
