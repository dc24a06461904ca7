// Does the instance run the image that it should?
import { IMAGE_OUTDATED } from '../../model/image.ts';
import type { Knowledge } from '../../model/knowledge.ts';
import { counted } from '../../model/plural.ts';
import type { Check, Verdict } from '../check.ts';
import { imageFacts, imageReason, imageStatus } from './facts.ts';
import { gatherImage } from './gather.ts';

/** Where nobody has asked for alerts there is no verdict, and the image is only shown. */
export function judgeImage(knowledge: Knowledge): Verdict | undefined {
  const facts = imageFacts.read(knowledge);
  if (!facts?.alerts || !facts.desired) return undefined;
  const reason = imageReason(facts);
  const status = imageStatus(facts);
  if (status === 'unknown') return { status, reason, cause: { reason } };
  if (status === 'current') return { status: 'in-sync', reason };
  return {
    status: IMAGE_OUTDATED,
    reason,
    cause: { source: facts.desired.source, version: facts.desired.id },
  };
}

export const image: Check = {
  name: 'image',
  topics: {
    [IMAGE_OUTDATED]: {
      icon: '💿',
      headline: (count) => `The image of ${counted(count, 'instance')} is outdated`,
      pastHeadline: (count) => `the image of ${counted(count, 'instance')} was outdated`,
      consequence:
        'An instance gets a new image only by being replaced: refresh its group or, if it has none, replace it where it is declared.',
      gravity: 45,
      alerts: 'after-grace',
      describeAccept: () => 'No more alerts, and no rule replaces it, until the desired image changes.',
    },
  },
  gather: gatherImage,
  judge: judgeImage,
  watches: (knowledge) => imageFacts.read(knowledge)?.watches ?? [],
};
