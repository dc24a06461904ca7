import { groupBy } from 'es-toolkit';
import type { Plan, Resource } from './plan.ts';
import { does, isNew, valueAt } from './resource.ts';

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

export function relatedResources({ resource_changes: resources }: Plan): RelatedResources {
  const ofType = (...types: string[]) => resources.filter(({ type }) => types.includes(type));

  const elasticIps = new Set(
    ofType('aws_eip', 'aws_eip_association').map(({ change }) => change.before?.public_ip),
  );
  const references = ofType('aws_autoscaling_group', 'aws_eks_node_group')
    .filter((group) => !does(group, 'delete'))
    .flatMap((group) =>
      TEMPLATE_REFERENCES.map(({ idPath, versionPath }) => {
        return { group, versionPath, id: valueAt(group.change.before, idPath) };
      }),
    );
  const users = groupBy(references, ({ id }) => String(id));
  const destroyed = groupBy(
    resources.filter(({ change }) => change.actions.join() === 'delete'),
    ({ type }) => type,
  );
  const created = groupBy(resources.filter(isNew), ({ type }) => type);

  return {
    hasElasticIp: ({ change }) =>
      Boolean(change.before?.public_ip) && elasticIps.has(change.before?.public_ip),
    usersOf: ({ change }) => (change.before?.id ? (users[String(change.before.id)] ?? []) : []),
    successorOf({ type }) {
      const isSwap = created[type]?.length === 1 && destroyed[type]?.length === 1;
      return isSwap ? created[type]?.[0]?.address : undefined;
    },
  };
}
