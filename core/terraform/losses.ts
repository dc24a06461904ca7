import type { Resource } from './plan.ts';
import type { RelatedResources } from './related-resources.ts';
import { idOf, isChanged, isGroup, isNodeGroup, isTemplate, listOf, shown, valueAt } from './resource.ts';

const named = (what: string, name: string | undefined) => (name ? `${what} ${name}` : what);

function volumesOf(instance: Resource) {
  const extra = instance.change.before?.ebs_block_device;
  const extraPaths = Array.isArray(extra) ? extra.map((_, index) => `ebs_block_device.${index}`) : [];
  return ['root_block_device.0', ...extraPaths].map((path, index) => ({
    name: named(
      index === 0 ? 'the root volume' : 'the volume',
      shown(instance, 'before', `${path}.volume_id`),
    ),
    isKept: valueAt(instance.change.before, `${path}.delete_on_termination`) === false,
  }));
}

function instanceLosses(instance: Resource, related: RelatedResources): string[] {
  const { before, after } = instance.change;
  const volumes = volumesOf(instance);
  const privateIp = shown(instance, 'before', 'private_ip');
  const publicIp = shown(instance, 'before', 'public_ip');
  const isElastic = related.hasElasticIp(instance);

  const lost = [
    named('the instance id', idOf(instance)),
    ...volumes.filter(({ isKept }) => !isKept).map(({ name }) => `${name} with its data`),
  ];
  if (privateIp && isChanged(instance, 'private_ip')) lost.push(`the private IP ${privateIp}`);
  if (publicIp && !isElastic) lost.push(`the public IP ${publicIp} (unless it is an Elastic IP)`);

  const sentences = [`Lost: ${listOf(lost)}.`];
  const kept = volumes.filter(({ isKept }) => isKept).map(({ name }) => name);
  if (kept.length > 0) sentences.push(`Kept, but left detached: ${listOf(kept)}.`);
  if (isElastic)
    sentences.push(`The Elastic IP ${publicIp} is ${after ? 'moved to the new one' : 'detached'}.`);
  if (before?.disable_api_termination === true && before.force_destroy === false) {
    sentences.push(
      'Termination protection (disable_api_termination) is on, so the apply fails at the delete.',
    );
  }
  return sentences;
}

/** What goes when the resource is deleted. */
export function lossesOf(resource: Resource, related: RelatedResources): string[] {
  if (isNodeGroup(resource)) return ['All its nodes are drained and terminated, and their pods are evicted.'];
  if (isGroup(resource)) return ['Every instance in the group is terminated, with its root volume and IPs.'];
  if (!isTemplate(resource)) return instanceLosses(resource, related);
  const versions = resource.type === 'aws_launch_template' ? ['Its id and all its versions are lost.'] : [];
  return resource.change.after
    ? [...versions, 'Running instances keep what they launched with until they are replaced.']
    : [...versions, 'Running instances stay, but nothing can launch from it any more.'];
}

export function nounFor(resource: Resource): string {
  if (isNodeGroup(resource)) return 'node group';
  if (isGroup(resource)) return 'group';
  return isTemplate(resource) ? resource.type.replace('aws_launch_', 'launch ') : 'instance';
}
