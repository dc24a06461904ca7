import { partition } from 'es-toolkit';
import { inBlock } from './fixes.ts';
import type { Resource } from './plan.ts';
import type { RelatedResources, TemplateUser } from './related-resources.ts';
import {
  changedAttributes,
  describeChanges,
  does,
  isChanged,
  isNodeGroup,
  shown,
  valueAt,
} from './resource.ts';
import type { ContentReview, Explanation, Fix } from './types.ts';

/** Attributes of the template as a whole, whose change adds no version. A plan that changes only tags still marks `latest_version` unknown. */
const UNVERSIONED = ['tags', 'tags_all', 'latest_version', 'default_version', 'update_default_version'];

export const versionCauses = (template: Resource) =>
  changedAttributes(template).filter((name) => !UNVERSIONED.includes(name));

const REFRESH = ['instance_refresh {', '  strategy = "Rolling"', '}'];

const MANUAL_REFRESH: Fix = {
  text: 'To roll it out, start an instance refresh, or give the group an instance_refresh block and set its version to latest_version:',
  code: 'aws autoscaling start-instance-refresh --auto-scaling-group-name GROUP',
};

/** What an EKS managed node group does with the new version. `refused` says that EKS will not take its user data. */
function rolloutByNodeGroup({ group, versionPath }: TemplateUser, refused: boolean): string {
  const takesIt = does(group, 'create') || isChanged(group, versionPath);
  if (takesIt && refused)
    return `EKS refuses the new version for ${group.address}, so the apply fails there.`;
  if (does(group, 'create'))
    return `${group.address} is ${does(group, 'delete') ? 'replaced, with all its nodes' : 'new'}, and launches from it.`;
  if (takesIt)
    return `${group.address} is updated at apply: EKS drains and replaces its nodes, and Terraform waits for that.`;
  return `${group.address} stays on version ${shown(group, 'before', versionPath) ?? 'that it has'} until its launch_template version changes.`;
}

/** What one Auto Scaling group does with the new version. */
function rolloutBy(template: Resource, { group, versionPath }: TemplateUser): { outcome: string; fix?: Fix } {
  const follows = isChanged(group, versionPath);
  const hasRefresh = valueAt(group.change.after, 'instance_refresh.0') !== undefined;
  if (follows && hasRefresh) {
    return {
      outcome: `${group.address} starts a refresh at apply, which replaces every one of its instances.`,
    };
  }

  const version = shown(group, 'before', versionPath) ?? '$Default';
  const defaultMoves = isChanged(template, 'default_version');
  const launchesIt = follows || version === '$Latest' || (version === '$Default' && defaultMoves);
  const outcome = launchesIt
    ? `${group.address} uses it only for instances that it launches later.`
    : `${group.address} stays on version ${version}, so not even its new instances get it.`;

  const localAddress = template.address.slice(template.address.lastIndexOf(`${template.type}.`));
  const follow = [
    'launch_template {',
    `  id      = ${localAddress}.id`,
    `  version = ${localAddress}.latest_version`,
    '}',
  ];
  const text = follows
    ? 'To start an instance refresh at each new version:'
    : `To start an instance refresh at each new version, follow latest_version. With version ${version}, Terraform sees no change in the group:`;
  return {
    outcome,
    fix: { text, code: inBlock(group, ...(follows ? [] : follow), ...(hasRefresh ? [] : REFRESH)) },
  };
}

export function explainNewVersion(
  template: Resource,
  content: ContentReview | undefined,
  related: RelatedResources,
): Explanation {
  const causes = versionCauses(template);
  const what = describeChanges(template, causes);
  const [nodeGroups, others] = partition(related.usersOf(template), ({ group }) => isNodeGroup(group));
  const groups = others.map((user) => rolloutBy(template, user));
  const refused = content?.problems.some(({ rule }) => rule === 'node-group-format') === true;
  const onlyNodeGroups = nodeGroups.length > 0 && groups.length === 0;
  const fixes = groups.flatMap(({ fix }) => fix ?? []);
  const watch = { text: 'Terraform does not wait for the instance refresh, so check that it succeeds.' };

  const consequences = [
    ...(causes.join() === 'user_data' && !content
      ? ['The old and new user data are the same bytes, so the version gains nothing.']
      : []),
    ...(onlyNodeGroups ? [] : ['Running instances do not get the new version without an instance refresh.']),
    ...nodeGroups.map((user) => rolloutByNodeGroup(user, refused)),
    ...groups.map(({ outcome }) => outcome),
  ];
  if (groups.length === 0 && !onlyNodeGroups && !isChanged(template, 'default_version')) {
    consequences.push(
      'The default version does not move, so a launch that uses $Default still gets the old one.',
    );
  }
  return {
    causes,
    summary: `Terraform adds a launch template version to change ${what}.`,
    consequences,
    fixes: fixes.length > 0 || onlyNodeGroups ? fixes : [groups.length > 0 ? watch : MANUAL_REFRESH],
  };
}
