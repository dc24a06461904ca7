import { counted } from '../model/plural.ts';
import { boot } from './boot/index.ts';
import type { Check, Topic } from './check.ts';
import { edit } from './edit/index.ts';
import { image } from './image/index.ts';
import { publicIp } from './public-ip/index.ts';
import { script } from './script/index.ts';
import { userData } from './user-data/index.ts';

/** Every check. They gather in this order, so each may use the facts of those before it. */
export const CHECKS: Check[] = [userData, edit, script, publicIp, image, boot];

const UNKNOWN: Topic = {
  icon: '❔',
  headline: (count) => `The state of ${counted(count, 'instance')} is unknown`,
  pastHeadline: (count) => `the state of ${counted(count, 'instance')} was unknown`,
  consequence: 'Drift could go unnoticed until this is fixed.',
  gravity: 50,
  alerts: 'after-two-sweeps',
  describeAccept: (knowledge) =>
    knowledge.some((each) => each.userData.sourceLost)
      ? 'It follows its Terraform binding from then on or, with none, is watched against a baseline. An edit that nobody has accepted is still reported.'
      : 'No more alerts for this reason. An edit is still reported.',
};

export const TOPIC_NAMES = [...new Set(CHECKS.flatMap(({ topics }) => Object.keys(topics))), 'unknown'];

/** True for a status that some check announces, as opposed to one such as `in-sync`. */
export const isTopic = (status: string): boolean =>
  status === 'unknown' || CHECKS.some(({ topics }) => status in topics);

/** How a cause is announced. A topic that this release does not have is announced as `unknown`. */
export function topicOf({ topic, critical }: { topic: string; critical?: boolean }, isScript = false): Topic {
  const candidates = isScript ? [script, ...CHECKS] : CHECKS;
  const found = candidates.find(({ topics }) => topic in topics)?.topics[topic] ?? UNKNOWN;
  return critical ? { ...found, icon: '🚨', gravity: 0, mentions: true, ...found.whenCritical } : found;
}
