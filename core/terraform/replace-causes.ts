import { uniq } from 'es-toolkit';
import { quote } from 'shlex';
import { ignoreUserData, ignoring } from './fixes.ts';
import type { Resource } from './plan.ts';
import type { RelatedResources } from './related-resources.ts';
import { fromTo, isInstance, isStopped, USER_DATA_ATTRIBUTES } from './resource.ts';
import type { Fix } from './types.ts';

/** One reason for a replacement. */
export interface ReplaceCause {
  names: string[];
  /** Completes "because …". */
  reason: string;
  fix?: Fix;
}

const PUBLIC_IP = 'associate_public_ip_address';

/** Explains a replacement that nobody asked for: the provider reads `associate_public_ip_address` from the instance's current address. */
function misreadPublicIp(
  instance: Resource,
  related: RelatedResources,
): Omit<ReplaceCause, 'names'> | undefined {
  const { before, after } = instance.change;
  const code = ignoring(instance, [PUBLIC_IP]);
  if (isStopped(instance) && before?.[PUBLIC_IP] === false && after?.[PUBLIC_IP] === true) {
    const text = `Unless you have just turned ${PUBLIC_IP} on, start the instance and plan again, or ignore that attribute. Ignoring instance_state does nothing:`;
    return {
      reason: `it is stopped and has released its public IP, so ${PUBLIC_IP} reads as false`,
      fix: { text, code },
    };
  }
  if (related.hasElasticIp(instance) && after?.[PUBLIC_IP] === false) {
    return {
      reason: `it has an Elastic IP, so ${PUBLIC_IP} reads as true`,
      fix: { text: 'Every plan will do this until you ignore the attribute:', code },
    };
  }
  return undefined;
}

function attributeCause(resource: Resource, path: string, related: RelatedResources): ReplaceCause {
  const [name = path] = path.split('.');
  const cause = { names: [name], reason: `${path} changes${fromTo(resource, path)}` };
  const revert = { text: `${name} cannot change in place. If you did not mean to change it, put it back.` };
  if (!isInstance(resource)) return USER_DATA_ATTRIBUTES.includes(name) ? cause : { ...cause, fix: revert };

  if (USER_DATA_ATTRIBUTES.includes(name)) {
    const fix = ignoreUserData(resource);
    if (resource.change.after?.user_data_replace_on_change !== true) return { ...cause, fix };
    const reason = `${name} changes while user_data_replace_on_change is set`;
    return { names: [name, 'user_data_replace_on_change'], reason, fix };
  }
  switch (name) {
    case 'ami': {
      const text = 'To keep the instance when the AMI changes, as a most_recent look-up does by itself:';
      return { ...cause, fix: { text, code: ignoring(resource, [name]) } };
    }
    case 'launch_template': {
      const text = 'To keep the instance on the template version that it launched with:';
      return { ...cause, fix: { text, code: ignoring(resource, [name]) } };
    }
    case 'instance_type': {
      const text = 'An aws_instance is resized in place only to a type with the same processor architecture.';
      return { ...cause, fix: resource.type === 'aws_instance' ? { text } : revert };
    }
    case PUBLIC_IP:
      return { ...cause, fix: revert, ...misreadPublicIp(resource, related) };
    default:
      return { ...cause, fix: revert };
  }
}

function requestedCause({ action_reason, address }: Resource): ReplaceCause[] {
  const cause = (reason: string, fix: Fix) => [{ names: [], reason, fix }];
  switch (action_reason) {
    case 'replace_by_request':
      return cause('the plan was made with -replace', { text: 'To keep it, plan again without -replace.' });
    case 'replace_by_triggers':
      return cause('something in its replace_triggered_by changes', {
        text: 'To keep it, undo the change to what replace_triggered_by names, or take that out of the list.',
      });
    case 'replace_because_tainted':
      return cause('it is tainted', {
        text: 'A failed create or "terraform taint" marked it. If it is healthy, remove the mark:',
        code: `terraform untaint ${quote(address)}`,
      });
    default:
      return [];
  }
}

/** Every reason that the plan gives for a replacement. */
export function replaceCauses(resource: Resource, related: RelatedResources): ReplaceCause[] {
  // A step into a set is the whole element, which may be sensitive, so the path ends before it.
  const paths = (resource.change.replace_paths ?? []).map((steps) => {
    const end = steps.findIndex((step) => typeof step === 'object');
    return (end === -1 ? steps : steps.slice(0, end)).join('.');
  });
  const forced = uniq(paths)
    .sort()
    .map((path) => attributeCause(resource, path, related));
  return [...requestedCause(resource), ...forced];
}
