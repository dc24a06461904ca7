import { groupBy, uniq } from 'es-toolkit';
import type { Plan, Resource } from './plan.ts';
import { blockOf, does, expressionsOf, isNew, isNodeGroup, isUnknown, valueAt } from './resource.ts';

/** A group that launches from a template, and where its template settings are. */
export interface TemplateUser {
  group: Resource;
  versionPath: string;
}

/** What the rest of the plan says about a resource. */
export interface RelatedResources {
  hasElasticIp(instance: Resource): boolean;
  usersOf(template: Resource): TemplateUser[];
  /** The address that a destroyed resource may have been renamed to, if one of its type goes and one comes. */
  successorOf(resource: Resource): string | undefined;
}

const MIXED = 'mixed_instances_policy.0.launch_template.0.launch_template_specification.0';

const TEMPLATE_REFERENCES = [
  { idPath: 'launch_template.0.id', versionPath: 'launch_template.0.version' },
  { idPath: `${MIXED}.launch_template_id`, versionPath: `${MIXED}.version` },
];

/** The block of the launch template that a node group's block names. */
function referredTemplate(plan: Plan, nodeGroup: Resource): string {
  const expressions = expressionsOf(plan, nodeGroup);
  const [reference] = ['id', 'name'].flatMap(
    (key) => valueAt(expressions, `launch_template.0.${key}.references.0`) ?? [],
  );
  const local = blockOf({ address: String(reference) })
    .split('.')
    .slice(0, 2);
  return [...blockOf(nodeGroup).split('.').slice(0, -2), ...local].join('.');
}

export function relatedResources(plan: Plan): RelatedResources {
  const resources = plan.resource_changes;
  const ofType = (...types: string[]) => resources.filter(({ type }) => types.includes(type));

  const elasticIps = new Set(
    ofType('aws_eip', 'aws_eip_association').map(({ change }) => change.before?.public_ip),
  );
  const references = ofType('aws_autoscaling_group', 'aws_eks_node_group')
    .filter((group) => !does(group, 'delete') || (isNodeGroup(group) && does(group, 'create')))
    .flatMap((group) =>
      TEMPLATE_REFERENCES.map(({ idPath, versionPath }) => {
        return {
          group,
          versionPath,
          id: valueAt(group.change.after, idPath) ?? valueAt(group.change.before, idPath),
        };
      }),
    );
  const users = groupBy(references, ({ id }) => String(id));
  // The id of a new template is not known yet, so a node group is tied to it by what its block refers to.
  const referrers = groupBy(
    references.filter(
      ({ group, id, versionPath }) =>
        isNodeGroup(group) &&
        versionPath.startsWith('launch') &&
        (id === undefined || isUnknown(group, 'launch_template.0.id')),
    ),
    ({ group }) => referredTemplate(plan, group),
  );
  const destroyed = groupBy(
    resources.filter(({ change }) => change.actions.join() === 'delete'),
    ({ type }) => type,
  );
  const created = groupBy(resources.filter(isNew), ({ type }) => type);

  return {
    hasElasticIp: ({ change }) =>
      Boolean(change.before?.public_ip) && elasticIps.has(change.before?.public_ip),
    usersOf(template) {
      const id = template.change.before?.id;
      return uniq([...(id ? (users[String(id)] ?? []) : []), ...(referrers[blockOf(template)] ?? [])]);
    },
    successorOf({ type }) {
      const isSwap = created[type]?.length === 1 && destroyed[type]?.length === 1;
      return isSwap ? created[type]?.[0]?.address : undefined;
    },
  };
}
