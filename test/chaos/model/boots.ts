// How first boots really went, and what the product had recorded of them.
import { IMAGE_ID } from '../../../sandbox/helpers/ec2.ts';
import { MINUTE, SECOND } from '../../../sandbox/index.ts';
import { BOOT_DEADLINE } from '../config.ts';
import type { Content } from '../contents.ts';
import { type Boot, type History, type Machine, type Possible, targetOf } from '../truth.ts';
import { RACE } from './effects.ts';

/** A good image boots before EC2 says `running`. A failing one takes several reads of the console to tell. */
const DURATIONS = { good: 15 * SECOND, failing: 70 * SECOND, slow: BOOT_DEADLINE + 3 * MINUTE };

export const FAILURES = ['failed', 'ignored', 'interrupted'];

export function bootOf({ images }: History, content: Content | undefined, image = IMAGE_ID): Boot {
  const imageKind = images[image] ?? 'good';
  const fails = content?.kind === 'failing' || imageKind === 'failing';
  const outcome = content?.kind === 'invalid' ? 'ignored' : fails ? 'failed' : 'succeeded';
  return { outcome, durationMs: DURATIONS[imageKind] };
}

export const isInTime = ({ outcome, durationMs }: Boot) =>
  outcome === 'succeeded' && durationMs < BOOT_DEADLINE;

/** The verdicts that are true of an instance's first boot. The sandbox's Windows guests print none. */
export function trueOutcomes(history: History, machine: Machine): Possible<string> {
  if (history.plan.platform === 'windows') return [];
  const { outcome, durationMs } = bootOf(history, machine.launchedWith, machine.image);
  const cutOffAt = machine.states.find(({ state }) => state === 'stopping' || state === 'shutting-down')?.at;
  const spare = (cutOffAt ?? Infinity) - (machine.launchedAt + durationMs);
  if (spare > SECOND) return [outcome];
  // The agent says at once that it ignores the user data.
  return spare > -SECOND || outcome === 'ignored' ? [outcome, 'interrupted'] : ['interrupted'];
}

/** Each verdict that the product has saved for an instance, oldest first. `running` and `unknown` are none. */
export const recordedVerdicts = ({ saves }: Machine) =>
  saves.flatMap(({ at, facts: { boot } }) => {
    const outcome = boot?.verdict?.outcome ?? 'unknown';
    return outcome === 'running' || outcome === 'unknown'
      ? []
      : { at, outcome, hash: boot?.contents.userData };
  });

/** The product knew by `time` that this content fails at boot on this image, and nobody had accepted that. */
export function hadFailedAtBoot(history: History, name: string | undefined, image: string, time: number) {
  const launches = history.machines.filter((each) => each.launchedWith.name === name && each.image === image);
  const wasAccepted = history.approvals.some(
    (approval) =>
      approval.manifest.action === 'accept' &&
      approval.presses[0]?.topic === 'boot' &&
      approval.at < time &&
      launches.some((machine) => targetOf(approval, machine)),
  );
  // A content boots the same way each time on one image, so no later boot clears a failure here.
  const hadFailed = launches
    .flatMap(recordedVerdicts)
    .some(
      ({ at, outcome, hash }) => hash && at < time - RACE && (outcome === 'failed' || outcome === 'ignored'),
    );
  return hadFailed && !wasAccepted;
}
