import { imageFacts } from '../../checks/image/facts.ts';
import { IMAGE_OUTDATED } from '../../model/image.ts';
import type { RemedyDefinition } from '../interface.ts';
import { needsImage, subjectTrack } from '../needs.ts';

export const remedy: RemedyDefinition = {
  label: 'Refresh the group',
  cost: 'Every member of the Auto Scaling group is replaced, new before old. What is on their disks is lost.',
  allowLevel: 'replace',
  actsOn: 'group',
  disruptive: true,
  hasCanary: true,
  alsoFixes: [IMAGE_OUTDATED],
  helps: (row) =>
    row.instance.groupName !== undefined && (row.assessment.status !== 'in-sync' || needsImage(row)),
  obstacle(row) {
    if (row.assessment.status === 'in-sync') {
      return imageFacts.read(row.knowledge)?.launch
        ? undefined
        : "The group's launch template does not hold the desired user data, so new members would lack it.";
    }
    return subjectTrack(row).desired?.templateId
      ? undefined
      : 'The desired version does not come from a launch template, so a refresh cannot name it.';
  },
  preference: () => 60,
  leftUndone({ refresh, target }) {
    if (!refresh) return undefined;
    const unwatched = 'Its refresh may go on, and nothing here watches it.';
    if (!refresh.alias) return unwatched;
    return `${unwatched} When it ends, the group is set to version ${target.group?.version}. Set it back to ${refresh.alias} by hand.`;
  },
};
