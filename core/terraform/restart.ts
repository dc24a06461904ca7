import { ignoreUserData, inBlock } from './fixes.ts';
import type { Resource } from './plan.ts';
import type { RelatedResources } from './related-resources.ts';
import {
  describeChanges,
  isChanged,
  isStopped,
  listOf,
  shown,
  USER_DATA_ATTRIBUTES,
  valueAt,
} from './resource.ts';
import type { ContentReview, Explanation, Fix } from './types.ts';

/** The provider stops and starts the instance once for each of these attributes that changes. */
const NEED_A_STOP = [
  'instance_type',
  ...USER_DATA_ATTRIBUTES,
  'cpu_options',
  'capacity_reservation_specification',
];

export const restartCauses = (instance: Resource) => NEED_A_STOP.filter((name) => isChanged(instance, name));

function whatRuns(content: ContentReview | undefined): string {
  if (!content || content.verdict === 'equivalent') {
    return 'The new user data means the same as the old, so the restart gains nothing.';
  }
  switch (content.timing) {
    case 'every-boot':
      return 'The new user data runs at this start, because it is of a kind that runs at every boot.';
    case 'mixed':
      return 'Of the new user data, only what runs at every boot takes effect. The rest does not run.';
    case 'never':
      return 'Nothing new runs, and what the old user data did stays in place.';
    default:
      return 'The new user data is stored but does not run: it runs only at first boot.';
  }
}

function publicIpOutcome(instance: Resource, related: RelatedResources): string[] {
  const ip = shown(instance, 'before', 'public_ip');
  if (!ip) return [];
  if (related.hasElasticIp(instance)) return [`It keeps its Elastic IP ${ip}.`];
  return [`Its public IP ${ip} changes, unless it is an Elastic IP.`];
}

function obstacles({ change }: Resource): string[] {
  if (change.before?.disable_api_stop === true) {
    return ['Stop protection (disable_api_stop) is on, so the apply fails at the stop.'];
  }
  const spotType = valueAt(change.before, 'instance_market_options.0.spot_options.0.spot_instance_type');
  return spotType === 'one-time' ? ['A one-time Spot Instance cannot be stopped, so the apply fails.'] : [];
}

/** An in-place update that the provider makes by stopping the instance. */
export function explainRestart(
  instance: Resource,
  content: ContentReview | undefined,
  related: RelatedResources,
): Explanation {
  const causes = restartCauses(instance);
  const others = causes.filter((cause) => !USER_DATA_ATTRIBUTES.includes(cause));
  const changesUserData = others.length < causes.length;
  const what = describeChanges(instance, causes);

  const downtime = isStopped(instance)
    ? ['It is stopped now. The apply starts it and leaves it running.']
    : ['It is down until it has booted again, and any instance store data is erased.'];
  if (causes.length > 1) downtime.push('The provider stops and starts it once for each attribute.');

  const fixes: Fix[] = [];
  if (changesUserData) {
    fixes.push(ignoreUserData(instance), {
      text: 'Or, to run the new user data on a new instance:',
      code: inBlock(instance, 'user_data_replace_on_change = true'),
    });
  }
  if (others.length > 0) {
    fixes.push({
      text: `EC2 changes ${listOf(others)} only on a stopped instance. Apply it in a maintenance window, and attach an Elastic IP if the public address must stay.`,
    });
  }

  return {
    causes,
    summary: `Terraform stops and starts the instance to change ${what}.`,
    consequences: [
      ...obstacles(instance),
      ...(changesUserData ? [whatRuns(content)] : []),
      ...downtime,
      ...publicIpOutcome(instance, related),
    ],
    fixes,
  };
}
