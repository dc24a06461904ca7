import type { RemedyDefinition } from '../interface.ts';
import { subjectTrack } from '../needs.ts';

export const remedy: RemedyDefinition = {
  label: 'Refresh the group',
  cost: 'Every member of the Auto Scaling group is replaced, new before old. What is on their disks is lost.',
  allowLevel: 'replace',
  actsOn: 'group',
  disruptive: true,
  hasCanary: true,
  helps: ({ instance, assessment }) => instance.groupName !== undefined && assessment.status !== 'in-sync',
  obstacle: (row) =>
    subjectTrack(row).desired?.templateId
      ? undefined
      : 'The desired version does not come from a launch template, so a refresh cannot name it.',
  preference: () => 60,
  leftUndone({ refresh, target }) {
    if (!refresh) return undefined;
    const unwatched = 'Its refresh may go on, and nothing here watches it.';
    if (!refresh.alias) return unwatched;
    return `${unwatched} When it ends, the group is set to version ${target.group?.version}. Set it back to ${refresh.alias} by hand.`;
  },
};
