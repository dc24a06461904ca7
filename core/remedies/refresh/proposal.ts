import { isEqual } from 'es-toolkit';
import { obstacleTo } from '../fit.ts';
import type { Propose } from '../interface.ts';
import { groupGoalOf, scalingGroupKey } from '../targets.ts';
import { planRefresh } from './plan.ts';
import { remedy } from './remedy.ts';

/** One member stands for its group in the manifest, so the plan that is shown must be that of them all. */
export const propose: Propose = ({ service, rows, shared }, row) =>
  shared(`refresh ${scalingGroupKey(row)}`, async () => {
    const goal = groupGoalOf(row);
    const members = rows.filter(
      (other) =>
        scalingGroupKey(other) === scalingGroupKey(row) && remedy.helps(other) && !obstacleTo(remedy, other),
    );
    if (members.every((member) => isEqual(groupGoalOf(member), goal)))
      return planRefresh(service, row.instance, goal);
    return { refusal: 'Its members follow different template versions. Select only those of one version.' };
  });
