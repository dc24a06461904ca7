import { decode } from '../userdata/decode.ts';
import { error, type Problem } from '../userdata/rules/problem.ts';
import { timing } from '../userdata/timing.ts';
import type { Format } from '../userdata/types.ts';
import { currentContent, plannedContent } from './content.ts';
import type { Resource } from './plan.ts';
import type { RelatedResources } from './related-resources.ts';
import { does, isChanged, isNodeGroup, isUnknown } from './resource.ts';
import type { PlanNote } from './types.ts';

/** The format in which EKS can merge a template's user data with its own, by `ami_type`. */
const REQUIRED_FORMATS: { amiType: RegExp; format: Format; name: string; fix: string }[] = [
  {
    amiType: /^AL2/,
    format: 'mime',
    name: 'MIME multipart',
    fix: 'Wrap it in MIME, such as with the cloudinit_config data source and gzip = false.',
  },
  {
    amiType: /^BOTTLEROCKET/,
    format: 'bottlerocket',
    name: 'TOML',
    fix: 'Write it as Bottlerocket settings.',
  },
];

/** What EKS refuses in the user data of a template that a managed node group launches from. */
export function nodeGroupProblems(
  template: Resource,
  nodeGroups: Resource[],
  { format, gzip }: { format: Format; gzip: boolean },
): Problem[] {
  // With an image of its own, EKS adds nothing to the user data and takes any.
  if (format === 'empty' || template.change.after?.image_id || isUnknown(template, 'image_id')) return [];
  const amiTypes = nodeGroups.map(({ change }) =>
    String(change.after?.ami_type ?? change.before?.ami_type ?? 'AL2023'),
  );
  return REQUIRED_FORMATS.filter(
    (required) =>
      amiTypes.some((type) => required.amiType.test(type)) &&
      (format !== required.format || (gzip && format === 'mime')),
  ).map(({ name, fix }) =>
    error(
      'node-group-format',
      `EKS refuses user data that is not ${name} for this managed node group, whose template has no image_id.`,
      fix,
    ),
  );
}

/** The same for user data that stays as it is, where the node group is new or the template loses its image. */
export async function unchangedTemplateNotes(
  template: Resource,
  related: RelatedResources,
): Promise<PlanNote[]> {
  if (template.type !== 'aws_launch_template' || !template.change.after) return [];
  const groups = related
    .usersOf(template)
    .map(({ group }) => group)
    .filter(
      (group) =>
        isNodeGroup(group) &&
        (does(group, 'create') || (does(group, 'update') && isChanged(template, 'image_id'))),
    );
  const planned = groups.length > 0 ? plannedContent(template) : undefined;
  if (!planned?.bytes || planned.sha1 !== currentContent(template).sha1) return [];
  const data = await decode(planned.bytes);
  return groups.flatMap((group) => {
    const problems = nodeGroupProblems(template, [group], data);
    if (problems.length === 0) return [];
    const summary = `EKS refuses the user data of ${template.address} for it, so the apply fails there.`;
    return {
      address: group.address,
      kind: 'node-group',
      summary,
      content: { diff: '', timing: timing(data), problems },
    };
  });
}
