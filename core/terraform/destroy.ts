import { compact } from 'es-toolkit';
import { preventDestroy } from './fixes.ts';
import { lossesOf, nounFor } from './losses.ts';
import type { Resource } from './plan.ts';
import type { RelatedResources } from './related-resources.ts';
import { blockOf } from './resource.ts';
import type { Explanation, Fix } from './types.ts';

const BLOCK_IS_GONE = 'delete_because_no_resource_config';

const REASONS = new Map([
  [BLOCK_IS_GONE, 'its resource block is no longer in the configuration'],
  ['delete_because_no_module', 'its module instance is no longer in the configuration'],
  ['delete_because_count_index', 'count no longer reaches its index'],
  ['delete_because_each_key', 'for_each no longer has its key'],
  ['delete_because_wrong_repetition', 'its block has gained or lost count or for_each'],
  ['delete_because_no_move_target', 'a moved block sends it to an address that is not in the configuration'],
  ['delete_because_enabled_false', 'its block is no longer enabled'],
]);

function keepFixes(resource: Resource, related: RelatedResources): Fix[] {
  if (!resource.action_reason) return [];
  const to = related.successorOf(resource) ?? `${resource.type}.NEW_NAME`;
  const moved = {
    text: 'If it was only renamed, say so:',
    code: `moved {\n  from = ${resource.address}\n  to   = ${to}\n}`,
  };
  const removed = {
    text: 'To keep it in AWS without Terraform:',
    code: `removed {\n  from = ${blockOf(resource)}\n  lifecycle {\n    destroy = false\n  }\n}`,
  };
  return resource.action_reason === BLOCK_IS_GONE ? [moved, removed] : [moved];
}

export function explainDestroy(resource: Resource, related: RelatedResources): Explanation {
  const noun = nounFor(resource);
  const consequences = lossesOf(resource, related);
  if (resource.deposed) {
    return {
      causes: ['deposed'],
      summary: `Terraform destroys a deposed ${noun}, left over from a create_before_destroy that did not finish.`,
      consequences: [...consequences, `This is not the current ${noun} at this address.`],
      fixes: [{ text: 'Check that its replacement works, and that nothing still uses the old one.' }],
    };
  }
  const reason = REASONS.get(resource.action_reason ?? '');
  return {
    causes: compact([resource.action_reason]),
    summary: `Terraform destroys the ${noun}${reason ? ` because ${reason}` : ''}.`,
    consequences,
    fixes: [...keepFixes(resource, related), preventDestroy(resource)],
  };
}
