import { Boot, splitBoots } from './boots.ts';
import { findEvents, isCloudInitLog } from './events.ts';
import { findFailure } from './failures.ts';
import type { OutputLine } from './lines.ts';
import { type BootEvidence, type KnownOfBoot, type LocatedVerdict, verdictFrom } from './verdict.ts';

interface Context extends KnownOfBoot {
  isLog: boolean;
  /** The console is as long as EC2 keeps, so whole boots may have dropped off its start. */
  isFull: boolean;
}

const found = (evidence: BootEvidence, at?: number): LocatedVerdict => ({
  verdict: verdictFrom(evidence, { agent: 'cloud-init' }),
  at,
});

/** Only a first boot makes SSH host keys. A script may make other keys at any boot. */
function madeHostKeys(boot: Boot): boolean {
  if (boot.has('host-key-saved')) return true;
  const generated = boot.first('key-generated');
  const scriptsFrom = boot.stages.get('modules:final')?.at ?? Number.POSITIVE_INFINITY;
  return generated !== undefined && generated.at < scriptsFrom && !boot.has('other-key-saved');
}

const isNewInstance = (boot: Boot): boolean => boot.all('instance').some(({ isNew }) => isNew);

/** The packages of Amazon Linux 2 and Red Hat, whose images leave the making of host keys to sshd. */
const QUIET_ABOUT_KEYS = /amzn|\.el\d/;
const KERNEL_STARTS_WITHIN = 3 * 60_000;

/** Elsewhere a boot that made no host keys is usually a reboot, unless its clock shows that it began at the launch. */
function mayBeQuietFirstBoot(boot: Boot, launchedAt = Number.NaN): boolean {
  return (
    boot.all('stage').some(({ version }) => QUIET_ABOUT_KEYS.test(version)) ||
    Math.abs(boot.bootedAt - launchedAt) <= KERNEL_STARTS_WITHIN
  );
}

/** Whether this is the instance's first boot, or undefined if nothing tells. */
function isFirstBoot(boot: Boot, { isLog, isFull, firstBoot, launchedAt }: Context): boolean | undefined {
  if (isLog) {
    if (boot.has('already-ran')) return false;
    const ranScripts = boot.all('module-started').some(({ module }) => module === 'scripts-user');
    return ranScripts || boot.has('scripts-ran') || isNewInstance(boot) || undefined;
  }
  if (madeHostKeys(boot)) return true;
  if (firstBoot === false) return false;
  // Some images make host keys quietly. cloud-init still lists them, and only once for each instance.
  // `followsRestart` assumes that a reboot from inside leaves the earlier boot on the console.
  const isOnlyBoot = firstBoot && !isFull && !boot.followsRestart && boot.has('host-keys-shown');
  return (isOnlyBoot && mayBeQuietFirstBoot(boot, launchedAt)) || undefined;
}

/** The verdict on a boot that shows neither a failure nor its end. */
function judgeUnfinished(boot: Boot, { stopped }: Context): LocatedVerdict {
  const signal = boot.first('signal');
  // The host keys are listed after the scripts, so these have ended. `final_message` can replace the last line.
  if (boot.has('host-keys-shown') && !signal) return found('end-missing');
  if (!signal && boot.stages.size === 0) return found('fragment');
  if (boot.wasRestarted) return found('shut-down', (signal ?? boot.events.at(-1))?.at);
  // A forced power-off kills every process at once. That shows only that cloud-init was still at work.
  const killingAll = boot.first('killing-all');
  if (killingAll && !(signal && signal.at < killingAll.at))
    return found(stopped ? 'shut-down' : 'powered-off', killingAll.at);
  return signal ? found('shut-down', signal.at) : found('not-finished');
}

function judgeOneBoot(boot: Boot, isFirst: boolean | undefined, context: Context): LocatedVerdict {
  const failure = findFailure(boot, context.isLog);
  if (isFirst === false) return (context.firstBoot !== false && failure) || found('later-boot');
  if (failure) return failure;
  const endAt = boot.first('final-stage-ended')?.at ?? Number.POSITIVE_INFINITY;
  const hasEnded = boot.has('finished') || endAt < (boot.first('signal')?.at ?? Number.POSITIVE_INFINITY);
  if (!hasEnded) return judgeUnfinished(boot, context);
  // User data is read in the `init` stage, so without its start a refusal could have been missed.
  if (!boot.stages.has('init') && !boot.stages.has('init-local')) return found('start-missing');
  return found(isFirst ? 'finished' : 'maybe-later-boot');
}

/** `package_reboot_if_required` restarts the machine on purpose, and the next boot runs the scripts. */
function joinPlannedReboot(boot: Boot, next: Boot | undefined): Boot {
  if (!boot.has('planned-reboot') || boot.has('finished')) return boot;
  const joined = new Boot();
  const stoppedAt = boot.first('planned-reboot')?.at ?? 0;
  const before = boot.events.filter(({ at, kind }) => at < stoppedAt && kind !== 'signal');
  for (const event of [...before, ...(next?.events ?? [])]) joined.add(event);
  joined.wasRestarted = next?.wasRestarted ?? false;
  return joined;
}

const instanceOf = (boot: Boot | undefined) => boot?.all('instance').at(-1)?.id;

/** Drops the boots of the instance that the image was made from, which its log files still hold. */
function ownBoots(boots: Boot[], lines: OutputLine[], isLog: boolean): Boot[] {
  if (isLog) {
    const id = boots.map(instanceOf).findLast(Boolean);
    const lastOfAnother = boots.findLastIndex((boot) => (instanceOf(boot) ?? id) !== id);
    const own = boots.slice(lastOfAnother + 1);
    return own.slice(Math.max(0, own.findIndex(isNewInstance)));
  }
  // A console begins with its instance. Without the kernel's lines this is cloud-init-output.log, which names none.
  if (lines.some(({ hasKernelTime }) => hasKernelTime)) return boots;
  return boots.slice(Math.max(0, boots.findLastIndex(madeHostKeys)));
}

/** Judges cloud-init's first boot, with nodeadm's part in it. Undefined if neither wrote anything. */
export function judgeCloudInit(
  lines: OutputLine[],
  known: KnownOfBoot & { isFull: boolean },
): LocatedVerdict | undefined {
  const isLog = isCloudInitLog(lines);
  const context = { ...known, isLog };
  const [boot, ...later] = ownBoots(splitBoots(findEvents(lines, isLog), isLog), lines, isLog);
  if (!boot) return undefined;
  const joined = joinPlannedReboot(boot, later[0]);
  const judged = judgeOneBoot(joined, isFirstBoot(isLog ? boot : joined, context), context);
  // A boot that has not yet named its instance may be the first of another, launched from this one's image.
  const latest = later.at(-1);
  if (
    isLog &&
    judged.verdict.outcome === 'succeeded' &&
    latest?.stages.has('init-local') &&
    !instanceOf(latest)
  )
    return found('fragment');
  if (judged.verdict.outcome !== 'unknown' || known.firstBoot === false) return judged;
  // A later clean boot proves nothing, but a later failure is still a failure.
  return later.map((each) => findFailure(each, isLog)).find(Boolean) ?? judged;
}
