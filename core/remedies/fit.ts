import { NOT_WATCHED } from '../approvals/words.ts';
import { isGone } from '../model/instance.ts';
import { LEVEL_NEEDED, type Remedy } from '../model/remedy.ts';
import type { Row } from '../model/row.ts';
import { allows, TAGS } from '../model/tags.ts';
import { desiredFailed, needsRun, needsStore, subjectTrack } from './needs.ts';

/** Whether the remedy has anything to do for this row. One that has not is left unmentioned. */
export function isRelevant(remedy: Remedy, row: Row): boolean {
  switch (remedy) {
    case 'run':
      return needsRun(row);
    case 'run-and-store':
      return needsRun(row) && needsStore(row);
    case 'store':
    case 'restart':
      return needsStore(row);
    case 'refresh':
      return row.instance.groupName !== undefined && row.assessment.status !== 'in-sync';
  }
}

/** Why no remedy at all may be applied. */
export function generalObstacle(row: Row): string | undefined {
  const { desired } = subjectTrack(row);
  if (row.ended || isGone(row.instance)) return NOT_WATCHED;
  if (row.instance.owner) return `${row.instance.owner} manages this instance. Change it there.`;
  if (row.assessment.status === 'unknown') return `Its status is unknown. ${row.assessment.reason}`;
  if (!desired) return 'It has no desired version.';
  if (desired.kind === 'baseline' && row.knowledge.baseline?.proof === 'first-seen') {
    return 'The baseline is only what the instance held when first seen. Publish the version that you want.';
  }
  return undefined;
}

export function tagAdvice(remedy: Remedy): string {
  const holder = remedy === 'refresh' ? 'Auto Scaling group' : 'instance';
  return `The ${holder} needs the tag ${TAGS.allow}=${LEVEL_NEEDED[remedy]}.`;
}

function instanceObstacle(remedy: Exclude<Remedy, 'refresh'>, row: Row): string | undefined {
  const { groupName, state, tags } = row.instance;
  if (groupName && remedy !== 'run') {
    return 'This needs a stop, and Auto Scaling may terminate a member that stops.';
  }
  if (!allows(tags, LEVEL_NEEDED[remedy])) return tagAdvice(remedy);
  if (remedy === 'store') {
    return desiredFailed(subjectTrack(row))
      ? 'This version failed when it ran, so it is not stored.'
      : undefined;
  }
  return state === 'running' ? undefined : `The instance is ${state}.`;
}

function refreshObstacle(row: Row): string | undefined {
  if (subjectTrack(row).desired?.templateId) return undefined;
  return 'The desired version does not come from a launch template, so a refresh cannot name it.';
}

/** Why the remedy may not be applied, as far as the row alone can tell. */
export function obstacleTo(remedy: Remedy, row: Row): string | undefined {
  const general = generalObstacle(row);
  if (general) return general;
  if (row.refreshing) return 'Its Auto Scaling group is being refreshed.';
  return remedy === 'refresh' ? refreshObstacle(row) : instanceObstacle(remedy, row);
}
