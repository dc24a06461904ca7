import { keyBy } from 'es-toolkit';
import { plannedContent } from '../content.ts';
import type { Plan, Resource } from '../plan.ts';
import { does, isChanged, isInstance, USER_DATA_ATTRIBUTES, valueAt } from '../resource.ts';
import type { RenderedResource } from './resources.ts';

/** The provider starts an instance refresh when one of these changes. */
const REFRESH_TRIGGERS = ['launch_template', 'launch_configuration', 'mixed_instances_policy'];

const startsRefresh = (group: Resource) =>
  valueAt(group.change.after, 'instance_refresh.0') !== undefined &&
  REFRESH_TRIGGERS.some((name) => isChanged(group, name));

const identityOf = ({ address, change }: Resource) => ({
  address,
  id: change.before?.spot_instance_id ?? change.before?.id,
});

/** The plan's instances that the rendered state lacks, which shows that the two are not of one state. */
export function strangersIn(plan: Plan, resources: RenderedResource[]): string[] {
  const known = new Set<unknown>(resources.map(({ id }) => id));
  const instances = plan.resource_changes.filter(isInstance).map(identityOf);
  return instances.filter(({ id }) => id && !known.has(id)).map(({ address }) => address);
}

/** Tells whether a plan gives a resource's instances the code's user data, or takes them away. */
export function catchesUp(plan: Plan): (resource: RenderedResource) => boolean {
  const [current, deposed] = [false, true].map((wanted) =>
    plan.resource_changes.filter((each) => Boolean(each.deposed) === wanted),
  );
  const byAddress = keyBy(current ?? [], ({ address }) => address);
  const deposedIds = new Set(deposed?.map((each) => identityOf(each).id));

  /** A template that ignores its user data gives the old one to new instances too. */
  function launchesWithCode({ wanted, wantedByType }: RenderedResource): boolean {
    return [wanted, ...wantedByType.values()].every((each) => {
      const template = 'template' in each ? each.template : undefined;
      if (!template?.ignoresUserData || !('bytes' in each)) return true;
      const planned = byAddress[template.address];
      const bytes = planned && plannedContent(planned)?.bytes;
      return bytes !== undefined && Buffer.compare(bytes, each.bytes) === 0;
    });
  }

  return (resource) => {
    const planned = byAddress[resource.address];
    if (deposedIds.has(resource.id)) return true;
    if (!planned) return false;
    if (does(planned, 'create')) return launchesWithCode(resource);
    if (does(planned, 'delete') || does(planned, 'forget')) return true;
    if (resource.kind === 'group') return startsRefresh(planned) && launchesWithCode(resource);
    return USER_DATA_ATTRIBUTES.some((name) => isChanged(planned, name));
  };
}

/** The resources whose user data is sensitive, which a plan alone cannot tell once a data source has dropped the mark. */
export function sensitiveAddresses(resources: RenderedResource[]): Set<string> {
  const addresses = resources.flatMap(({ address, wanted, wantedByType }) =>
    [wanted, ...wantedByType.values()].flatMap((each) =>
      each.sensitive
        ? [address, ...('template' in each && each.template ? [each.template.address] : [])]
        : [],
    ),
  );
  return new Set(addresses);
}
