import { isGone } from '../model/instance.ts';
import type { Row } from '../model/row.ts';
import { type AllowLevel, allows, TAGS } from '../model/tags.ts';
import type { RemedyDefinition } from './interface.ts';
import { subjectTrack } from './needs.ts';

export const NOT_WATCHED = 'The instance is terminated, or no longer watched.';

/** Why no remedy of this kind may be applied. By default, that is the kind that applies a desired version. */
export function generalObstacle(row: Row, remedy?: RemedyDefinition): string | undefined {
  const { desired } = subjectTrack(row);
  if (row.ended || isGone(row.instance)) return NOT_WATCHED;
  if (row.instance.owner) return `${row.instance.owner} manages this instance. Change it there.`;
  if (remedy?.ignoresUserData) return undefined;
  if (row.assessment.status === 'unknown') return `Its status is unknown. ${row.assessment.reason}`;
  if (!desired) return 'It has no desired version.';
  if (desired.kind === 'baseline' && row.knowledge.baseline?.proof === 'first-seen') {
    return 'The baseline is only what the instance held when first seen. Publish the version that you want.';
  }
  return undefined;
}

export function tagAdvice(holder: 'instance' | 'Auto Scaling group', level: AllowLevel): string {
  return `The ${holder} needs the tag ${TAGS.allow}=${level}.`;
}

/** A group's own tag is not in its members' rows, so a remedy for groups checks that itself. */
export function missingTag({ actsOn, allowLevel }: RemedyDefinition, { instance }: Row): string | undefined {
  return actsOn === 'group' || allows(instance.tags, allowLevel)
    ? undefined
    : tagAdvice('instance', allowLevel);
}

/** Why the remedy may not be applied, as far as the row alone can tell. */
export function obstacleTo(remedy: RemedyDefinition, row: Row): string | undefined {
  const refreshing = row.refreshing ? 'Its Auto Scaling group is being refreshed.' : undefined;
  return generalObstacle(row, remedy) ?? refreshing ?? remedy.obstacle(row) ?? missingTag(remedy, row);
}

export function whyNotRunning({ instance: { state } }: Row): string | undefined {
  return state === 'running' ? undefined : `The instance is ${state}.`;
}

export function whyMayNotStop({ instance }: Row): string | undefined {
  return instance.groupName && 'This needs a stop, and Auto Scaling may terminate a member that stops.';
}
