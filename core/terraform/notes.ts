import { currentContent, plannedContent } from './content.ts';
import type { ContentReviewer } from './content-review.ts';
import type { Resource } from './plan.ts';
import { does, isInstance, isNew, isTemplate, shown, valueAt } from './resource.ts';
import { hasLintError, isUnlinted, type PlanNote } from './types.ts';

/** The object that the userdata-drift module writes. Under `ignore_changes` it is all that a plan shows. */
const isPublication = ({ type, change }: Resource) =>
  type === 'aws_s3_object' &&
  String(change.after?.key).startsWith('desired/') &&
  !change.after?.source &&
  !change.after?.content;

/** Whether the apply replaces a version that was published outside Terraform. The module labels its own versions. */
const overwritesOutsideVersion = ({ change }: Resource) =>
  change.actions.join() === 'update' &&
  valueAt(change.after, 'metadata.managed-by') === 'terraform' &&
  valueAt(change.before, 'metadata.managed-by') === undefined;

async function creationNote(
  resource: Resource,
  reviewContent: ContentReviewer,
): Promise<PlanNote | undefined> {
  const { address } = resource;
  const content = await reviewContent(resource);
  if (!content) return undefined;
  if (isUnlinted(content))
    return { address, kind: 'create', summary: 'It is new, and its user data could not be linted.', content };
  if (content.problems.every(({ severity }) => severity === 'note')) return undefined;
  // With nothing to compare with, the diff would be the whole script.
  const lintOnly = { diff: '', timing: content.timing, problems: content.problems };
  const summary = `It is new, and its user data has ${hasLintError(content) ? 'errors' : 'warnings'}.`;
  return { address, kind: 'create', summary, content: lintOnly };
}

async function publicationNote(
  object: Resource,
  reviewContent: ContentReviewer,
): Promise<PlanNote | undefined> {
  const content = await reviewContent(object);
  const overwrites = overwritesOutsideVersion(object);
  if (!content && !overwrites) return undefined;
  const effect = overwrites
    ? 'It takes the place of one that was published outside Terraform, which the plan cannot show.'
    : 'Instances that follow it and are left alone become outdated.';
  const summary = `Publishes a new version of ${shown(object, 'after', 'key')}. ${effect}`;
  return { address: object.address, kind: 'publish', summary, content };
}

/** What to say about a change that disturbs no instance, if anything. */
export async function noteFor(
  resource: Resource,
  reviewContent: ContentReviewer,
): Promise<PlanNote | undefined> {
  if (isInstance(resource) && does(resource, 'forget')) {
    const summary = 'The instance stays in AWS, and Terraform stops managing it.';
    return { address: resource.address, kind: 'forget', summary };
  }
  if (isNew(resource)) {
    const hasContent = isInstance(resource) || isTemplate(resource) || isPublication(resource);
    return hasContent ? creationNote(resource, reviewContent) : undefined;
  }
  return isPublication(resource) ? publicationNote(resource, reviewContent) : undefined;
}

/** User data that a refresh found changed. State then holds the new value, so no later plan shows it. */
export function driftNote(drifted: Resource): PlanNote | undefined {
  if (!isInstance(drifted) || !does(drifted, 'update')) return undefined;
  if (currentContent(drifted).sha1 === plannedContent(drifted)?.sha1) return undefined;
  return {
    address: drifted.address,
    kind: 'changed-outside',
    summary:
      'Its user data was changed outside Terraform. Under ignore_changes, an apply copies that into the state and no later plan shows it.',
  };
}
