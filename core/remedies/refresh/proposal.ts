import { isEqual } from 'es-toolkit';
import { imageFacts } from '../../checks/image/facts.ts';
import { IMAGE_OUTDATED } from '../../model/image.ts';
import type { Row } from '../../model/row.ts';
import { obstacleTo } from '../fit.ts';
import type { Propose } from '../interface.ts';
import { needsImage } from '../needs.ts';
import { goalImageOf, groupGoalOf, scalingGroupKey } from '../targets.ts';
import { planRefresh } from './plan.ts';
import { remedy } from './remedy.ts';

/** Why the member's replacement would not run the desired image. */
function whyImageStays(row: Row): string | undefined {
  const desired = imageFacts.read(row.knowledge)?.desired?.id;
  const launches = goalImageOf(row);
  if (desired === undefined) return 'The desired image is not known.';
  if (launches === undefined) return 'Which image the group would launch is not known.';
  return launches === desired
    ? undefined
    : `The group would launch ${launches}, not the desired ${desired}. Change its launch template first.`;
}

/** One member stands for its group in the manifest, so the plan that is shown must be that of them all. */
export const propose: Propose = async ({ service, rows, shared, topic }, row) => {
  const isInSync = row.assessment.status === 'in-sync';
  const imageStays = needsImage(row) ? whyImageStays(row) : undefined;
  if (imageStays && (isInSync || topic === IMAGE_OUTDATED)) return { refusal: imageStays };

  const plan = await shared(`refresh ${scalingGroupKey(row)}`, async () => {
    const goal = groupGoalOf(row);
    const image = goalImageOf(row);
    const members = rows.filter(
      (other) =>
        scalingGroupKey(other) === scalingGroupKey(row) && remedy.helps(other) && !obstacleTo(remedy, other),
    );
    if (members.every((member) => isEqual(groupGoalOf(member), goal)))
      return planRefresh(service, row.instance, { ...goal, image });
    return { refusal: 'Its members follow different template versions. Select only those of one version.' };
  });
  if ('refusal' in plan) return plan;
  const caution =
    topic === IMAGE_OUTDATED && !isInSync
      ? 'The user data changes too. "userdata-drift show" gives the difference.'
      : imageStays && `The image stays outdated. ${imageStays}`;
  return caution ? { ...plan, warnings: [...plan.warnings, caution] } : plan;
};
