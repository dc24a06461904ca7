import { compact } from 'es-toolkit';
import { type ContentReviewer, contentReviewer, type ReviewOptions } from './content-review.ts';
import { explainDestroy } from './destroy.ts';
import { unchangedTemplateNotes } from './node-groups.ts';
import { driftNote, noteFor } from './notes.ts';
import type { Plan, Resource } from './plan.ts';
import { type RelatedResources, relatedResources } from './related-resources.ts';
import { createsFirst, explainReplace } from './replace.ts';
import { does, idOf, isGroup, isInstance, isNodeGroup, isTemplate } from './resource.ts';
import { explainRestart, restartCauses } from './restart.ts';
import { explainNewVersion, versionCauses } from './template.ts';
import type { PlanEffect, PlanNote, ResourceChange, Review } from './types.ts';

function effectOf(resource: Resource): PlanEffect | undefined {
  if (!isInstance(resource) && !isTemplate(resource) && !isGroup(resource) && !isNodeGroup(resource))
    return undefined;
  if (does(resource, 'create')) return resource.change.actions.length > 1 ? 'replace' : undefined;
  if (does(resource, 'delete')) return 'destroy';
  if (!does(resource, 'update')) return undefined;
  if (resource.type === 'aws_instance' && restartCauses(resource).length > 0) return 'restart';
  const addsVersion = resource.type === 'aws_launch_template' && versionCauses(resource).length > 0;
  return addsVersion ? 'new-template-version' : undefined;
}

async function explain(
  resource: Resource,
  effect: PlanEffect,
  reviewContent: ContentReviewer,
  related: RelatedResources,
): Promise<ResourceChange> {
  const content = effect === 'destroy' ? undefined : await reviewContent(resource);
  const explanation = {
    restart: () => explainRestart(resource, content, related),
    replace: () => ({
      createBeforeDestroy: createsFirst(resource),
      ...explainReplace(resource, content, related),
    }),
    destroy: () => explainDestroy(resource, related),
    'new-template-version': () => explainNewVersion(resource, content, related),
  }[effect]();
  const { address, previous_address: previousAddress } = resource;
  return { address, previousAddress, effect, id: idOf(resource), ...explanation, content };
}

/** Says what a plan will really do to each instance, launch template, group and node group, in the plan's order. */
export async function reviewPlan(plan: Plan, options: ReviewOptions = {}): Promise<Review> {
  const related = relatedResources(plan);
  const reviewContent = contentReviewer(plan, related, options);
  const changes: ResourceChange[] = [];
  const notes: (PlanNote | undefined)[] = plan.resource_drift.map(driftNote);
  for (const resource of plan.resource_changes) {
    const effect = effectOf(resource);
    if (effect) changes.push(await explain(resource, effect, reviewContent, related));
    else notes.push(await noteFor(resource, reviewContent));
    if (!options.ignored?.has('node-group-format'))
      notes.push(...(await unchangedTemplateNotes(resource, related)));
  }
  return { changes, notes: compact(notes), complete: plan.complete !== false };
}
