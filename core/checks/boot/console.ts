// Follows one first boot on the console: when to read it, and what a read changes.
import { readConsole } from '../../aws/console.ts';
import { describeFailure } from '../../aws/failures.ts';
import { type BootEvidence, type BootVerdict, isFinal, isOver } from '../../boot/verdict.ts';
import { bootDeadline } from '../../model/config/detection.ts';
import type { Instance } from '../../model/instance.ts';
import { DAY, MINUTE, SECOND } from '../../model/time.ts';
import type { GatherContext } from '../check.ts';
import { neverRestarted } from '../ran.ts';
import type { BootFacts } from './facts.ts';

/** Short enough for a failure to reach Slack within two minutes, and a boot of three minutes costs four reads. */
export const READ_INTERVAL = MINUTE;
/** Instances that were launched together are checked together, although their reads fall due a little apart. */
const EARLY_BY = 5 * SECOND;
/** An overdue boot has alerted already, so it is read less and less often, and only for this long. */
const OVERDUE_READ_FOR = DAY;

export const BOOT_PROBLEMS = {
  gone: 'EC2 dropped the instance before its console showed how the first boot ended.',
  restarted: 'It was stopped and started before its console showed how the first boot ended.',
  stale:
    'Its instance type has no live console, and the copy that EC2 posted does not show how the first boot ended.',
  givenUp: 'Its first boot had not ended after a day, and its console is not read any more.',
  unreadable: 'Its console could not be read: ec2:GetConsoleOutput',
};

const wasRestarted = ({ launchedAt }: BootFacts, instance: Instance): boolean =>
  !neverRestarted({ ...instance, firstLaunchTime: launchedAt });

const isDown = ({ state }: Instance): boolean => state === 'stopped' || state === 'terminated';

/** A stop or a start brings the read forward, because the console is about to lose the first boot. */
function isReadDue(facts: BootFacts, { instance, previous, now }: GatherContext): boolean {
  if (facts.nextReadAt === undefined) return false;
  if (wasRestarted(facts, instance)) return true;
  if (instance.state === 'pending') return false;
  return now >= facts.nextReadAt - EARLY_BY || previous.instance?.state !== instance.state;
}

/** The facts of a boot that has no verdict yet, with the time of the next read if there is to be one. */
function awaitVerdict(facts: BootFacts, { now, config }: GatherContext): BootFacts {
  const deadline = facts.launchedAt + bootDeadline(config);
  if (now < deadline) return { ...facts, nextReadAt: Math.min(now + READ_INTERVAL, deadline + EARLY_BY) };

  const isRunning = facts.verdict?.outcome === 'running';
  const age = now - facts.launchedAt;
  if (isRunning && facts.postedOnly) return stopReading(facts, BOOT_PROBLEMS.stale);
  // A failed read says nothing of a boot that was last seen running, so it neither alerts nor ends the reads.
  const overdue = facts.overdue || (isRunning && !facts.problem) || undefined;
  if (!overdue && !isRunning) return { ...facts, nextReadAt: undefined };
  if (age >= OVERDUE_READ_FOR && config) return stopReading(facts, BOOT_PROBLEMS.givenUp);
  return {
    ...facts,
    overdue,
    nextReadAt: now + (overdue ? Math.max(age / 4, READ_INTERVAL) : 5 * READ_INTERVAL),
  };
}

export const stopReading = (facts: BootFacts, problem: string): BootFacts => ({
  ...facts,
  problem,
  nextReadAt: undefined,
});

/** The console shows that the boot has ended, but not whether it worked. */
const ENDED: BootEvidence[] = ['start-missing', 'end-missing', 'result-not-shown'];
/** The console holds nothing that the agent itself wrote. */
const FLOODED: BootEvidence[] = ['fragment', 'no-agent'];

/** A script that retries for ever pushes the agent's lines off the console. The end would be among the last lines. */
function isStillRunning(
  { verdict }: BootFacts,
  { evidence }: BootVerdict,
  { instance }: GatherContext,
): boolean {
  return verdict?.outcome === 'running' && FLOODED.includes(evidence) && !isDown(instance);
}

function withVerdict(before: BootFacts, read: BootVerdict, live: boolean, context: GatherContext): BootFacts {
  const verdict = (isStillRunning(before, read, context) && before.verdict) || read;
  const isLaterBoot = wasRestarted(before, context.instance);
  // An overdue boot that is then cut off is the same incident, and keeps its alert.
  const hasEnded =
    (isFinal(verdict) && verdict.outcome !== 'interrupted') ||
    (ENDED.includes(verdict.evidence) && !isLaterBoot);
  const facts = {
    ...before,
    verdict,
    problem: undefined,
    postedOnly: !live || undefined,
    overdue: hasEnded ? undefined : before.overdue,
  };
  if (isFinal(verdict)) return { ...facts, nextReadAt: undefined };
  if (isLaterBoot) return stopReading(facts, BOOT_PROBLEMS.restarted);
  return isOver(verdict) ? { ...facts, nextReadAt: undefined } : awaitVerdict(facts, context);
}

/** Reads the console if that is due. Its text goes no further than this function. */
export async function followConsole(facts: BootFacts, context: GatherContext): Promise<BootFacts> {
  const { instance, consoles } = context;
  if (!consoles || !isReadDue(facts, context)) return facts;
  let output: Awaited<ReturnType<typeof readConsole>>;
  try {
    await consoles.pace(instance);
    output = await readConsole(instance, { live: !facts.postedOnly });
  } catch (error) {
    return awaitVerdict(
      { ...facts, problem: `${BOOT_PROBLEMS.unreadable} ${describeFailure(error)}.` },
      context,
    );
  }
  // Only a launch needs the judge and the masking, so they stay out of a cold start.
  const { judgeBoot } = await import('../../boot/judge.ts');
  // EC2 may not know a new instance yet, which is the same as an empty console.
  const verdict = judgeBoot(output?.text ?? '', {
    firstBoot: !wasRestarted(facts, instance),
    launchedAt: facts.launchedAt,
    stopped: isDown(instance),
  });
  return withVerdict(facts, verdict, output?.live ?? !facts.postedOnly, context);
}
