import { compact, uniq, uniqBy } from 'es-toolkit';
import { lifecycle, preventDestroy } from './fixes.ts';
import { lossesOf, nounFor } from './losses.ts';
import type { Resource } from './plan.ts';
import type { RelatedResources } from './related-resources.ts';
import { replaceCauses } from './replace-causes.ts';
import {
  does,
  isChanged,
  isInstance,
  isNodeGroup,
  isStopped,
  isTemplate,
  USER_DATA_ATTRIBUTES,
} from './resource.ts';
import type { ContentReview, Explanation, Fix } from './types.ts';

export const createsFirst = ({ change }: Resource) => change.actions[0] === 'create';

/** Whether the replacement keeps its private IP. Two instances cannot hold one private IP at the same time. */
const pinsPrivateIp = (resource: Resource) =>
  Boolean(resource.change.before?.private_ip) && !isChanged(resource, 'private_ip');

function describeGap(resource: Resource): string {
  if (!createsFirst(resource)) {
    return 'The old one is destroyed first, so there is a gap with neither: create_before_destroy is not set.';
  }
  if (pinsPrivateIp(resource)) {
    return 'create_before_destroy is set, but the old one still holds the same private_ip, so the launch fails.';
  }
  const closed = 'create_before_destroy closes the gap: the new one is created first.';
  return isInstance(resource) ? `${closed} Terraform does not wait for its user data to finish.` : closed;
}

function gapFixes(resource: Resource): Fix[] {
  if (createsFirst(resource) || isStopped(resource) || pinsPrivateIp(resource)) return [];
  const text = isInstance(resource)
    ? 'If the replacement is intended, create the new one first:'
    : 'If the replacement is intended, create the new one first. The two need different names:';
  return [{ text, code: lifecycle(resource, 'create_before_destroy = true') }];
}

export function explainReplace(
  resource: Resource,
  content: ContentReview | undefined,
  related: RelatedResources,
): Explanation {
  const causes = replaceCauses(resource, related);
  const because = causes.map(({ reason }) => ` because ${reason}`).join(', and');
  const causeFixes = uniqBy(compact(causes.map(({ fix }) => fix)), ({ text }) => text);
  const fixes = [...causeFixes, ...gapFixes(resource)];
  if (
    fixes.length === 0 &&
    isTemplate(resource) &&
    !related.usersOf(resource).some(({ group }) => isNodeGroup(group))
  ) {
    fixes.push({ text: 'Start an instance refresh on the groups that use it.' });
  }
  const consequences = does(resource, 'forget')
    ? ['The old one is not destroyed: it stays in AWS, and Terraform no longer manages it.']
    : [...lossesOf(resource, related), describeGap(resource)];
  const byUserData = causes.filter(({ names }) => names.some((name) => USER_DATA_ATTRIBUTES.includes(name)));
  if (byUserData.length > 0 && (!content || content.verdict === 'equivalent')) {
    const gain =
      byUserData.length === causes.length ? 'the replacement gains nothing' : 'that cause gains nothing';
    consequences.unshift(
      `The old and new user data ${content ? 'mean the same' : 'are the same bytes'}, so ${gain}.`,
    );
  }
  if (causes.length > 1)
    consequences.push('Each cause is enough by itself, so fixing only one changes nothing.');
  return {
    causes: uniq(compact([...causes.flatMap(({ names }) => names), resource.action_reason])),
    summary: `Terraform replaces the ${nounFor(resource)}${because}.`,
    consequences,
    fixes: fixes.length > 0 ? fixes : [preventDestroy(resource)],
  };
}
