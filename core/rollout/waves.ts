import { targetNoun } from '../approvals/words.ts';
import { ended } from '../model/approval-state.ts';
import type { Config } from '../model/config.ts';
import { counted } from '../model/plural.ts';
import { type Action, type Approval, isRemedy, ruleOf } from '../model/remedy.ts';
import { MINUTE } from '../model/time.ts';
import { DEFINITIONS } from '../remedies/definitions.ts';

type RolloutSettings = Config['rollout'];

const hasCanary = (action: Action): boolean => isRemedy(action) && DEFINITIONS[action].hasCanary;

/** AWS replaces a group's members in waves of its own, so groups go one at a time. */
const waveSizeOf = ({ waveSize }: RolloutSettings, action: Action): number =>
  targetNoun(action) === 'group' ? 1 : waveSize;

export function nextWave(
  settings: RolloutSettings,
  { action, wave, total, canaryPassed }: Approval,
): Approval['wave'] {
  // A canary that was skipped has proved nothing, so the next instance takes its place.
  if (hasCanary(action) && !canaryPassed) return { number: 1, from: wave.to, to: wave.to + 1 };
  return {
    number: wave.number + 1,
    from: wave.to,
    to: Math.min(total, wave.to + waveSizeOf(settings, action)),
  };
}

/** How a rollout will go over the `total` targets that it has left, as sentences. */
export function describeWaves(
  settings: RolloutSettings,
  { action, total, canaryPassed }: Pick<Approval, 'action' | 'total' | 'canaryPassed'>,
): string[] {
  const { afterCanary, bakeMinutes, betweenWavesMinutes, alarms } = settings;
  const gate =
    alarms.length > 0 ? [`Halt if any of these alarms is firing or has no data: ${alarms.join(', ')}`] : [];
  if (total <= 1 || !hasCanary(action)) return gate;
  const wait = afterCanary === 'bake' ? `${bakeMinutes} min` : 'for Continue';
  const canary = canaryPassed ? [] : [`Start with one canary, then wait ${wait}`];
  const size = waveSizeOf(settings, action);
  const waves = counted(Math.ceil((total - canary.length) / size), 'wave');
  return [
    ...canary,
    `Go on in ${waves} of up to ${size}, ${betweenWavesMinutes} min apart`,
    'Halt at the first failure',
    ...gate,
  ];
}

/** The approval once every job of its wave has closed. The wave is left empty, as the mark of that. */
export function afterWave(
  settings: RolloutSettings,
  approval: Approval,
  changedAny: boolean,
  now: number,
): Approval {
  const next = { ...approval, wave: { ...approval.wave, from: approval.wave.to } };
  if (approval.stop || approval.wave.to >= approval.total) return ended(next, now);
  if (!changedAny || !hasCanary(approval.action)) return next;
  if (approval.canaryPassed) return { ...next, notBefore: now + settings.betweenWavesMinutes * MINUTE };
  if (settings.afterCanary === 'continue' && ruleOf(approval) === undefined) {
    return { ...next, canaryPassed: true, state: 'needs-continue' };
  }
  return { ...next, canaryPassed: true, state: 'baking', notBefore: now + settings.bakeMinutes * MINUTE };
}
