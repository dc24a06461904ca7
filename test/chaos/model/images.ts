// Which image an instance should run, and whether its alert is set aside.
import { IMAGE_ID } from '../../../sandbox/helpers/ec2.ts';
import { EITHER, type History, lastBefore, type Machine, type Possible } from '../truth.ts';
import { decisionsOn } from './decisions.ts';

/** The image that the history's group would launch. */
export const templateImageAt = ({ sources }: History, time = Infinity) =>
  lastBefore(sources.main, time)?.image ?? IMAGE_ID;

/** The tag's image, else the group's. Undefined with neither. */
export function desiredImageAt(history: History, time = Infinity) {
  if (history.plan.golden) return lastBefore(history.goldenImages, time)?.id;
  return history.plan.source === 'group' ? templateImageAt(history, time) : undefined;
}

/** Only the tag asks for alerts. */
export const hasImageFinding = (history: History, { image }: Machine) =>
  history.plan.golden === true && desiredImageAt(history) !== image;

/** An accepted image is quiet until the desired image changes. No golden image comes twice. */
export function imageIsAccepted(history: History, machine: Machine): Possible<boolean> {
  const accept = decisionsOn(history, machine, 'accept').findLast(({ topic }) => topic === 'image');
  const changedAt = history.goldenImages.at(-1)?.at ?? 0;
  if (!accept || changedAt > accept.at) return [false];
  // The message may have been drawn from a row that had not yet seen the latest change.
  const shown = accept.approval?.presses[0]?.text.includes(String(desiredImageAt(history)));
  return shown ? [true] : EITHER;
}
