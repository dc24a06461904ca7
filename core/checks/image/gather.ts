import { uniq } from 'es-toolkit';
import { describeFailure } from '../../aws/failures.ts';
import { describeImagesOf } from '../../aws/images.ts';
import { imageSourceName, NO_IMAGE_SOURCE, parseImageSource } from '../../desired/image.ts';
import { explainProblem } from '../../desired/problem.ts';
import type { Resolution } from '../../desired/resolver.ts';
import { watchKey } from '../../desired/source.ts';
import type { Knowledge } from '../../model/knowledge.ts';
import { TAGS } from '../../model/tags.ts';
import type { GatherContext } from '../check.ts';
import { type ImageFacts, imageFacts } from './facts.ts';

type Lookup = NonNullable<ImageFacts['desired']> & { watches: string[] };

/** Follows a tag's value or a template's `ImageId`. `otherwise` is the problem if that names no image. */
async function lookUp({ resolver }: GatherContext, value: string, otherwise: string): Promise<Lookup> {
  const source = parseImageSource(value);
  if (!source) return { problem: otherwise, watches: [] };
  const found = {
    source: imageSourceName(source),
    watches: 'path' in source ? [watchKey.parameter(source.path)] : [],
  };
  return resolver.imageFrom(source).then(
    (id) => ({ ...found, id }),
    (error: unknown) => ({ ...found, problem: explainProblem(error) }),
  );
}

async function imageOfTemplate(context: GatherContext, template: Resolution): Promise<Lookup> {
  const { source, watches } = template;
  if ('problem' in template) return { source, watches, problem: template.problem };
  const image = await lookUp(context, template.version.imageId ?? '', 'The launch template names no image.');
  return { ...image, source, watches: [...watches, ...image.watches] };
}

/** The template that a refresh would launch from: the user data's source, else the group's own if it holds the same. */
async function templateWithDesired(
  { userData: { desired } }: Knowledge,
  { resolver, library }: GatherContext,
  ofGroup: Resolution,
): Promise<Resolution | undefined> {
  if (desired?.kind === 'group') return ofGroup;
  if (desired?.kind === 'launch-template') return resolver.fromTag(desired.source);
  if (!desired || 'problem' in ofGroup) return undefined;
  // Content that cannot be loaded only means that no refresh is offered.
  const isSame = await library.same(library.add(ofGroup.version.bytes), desired.hash).catch(() => false);
  return isSame ? ofGroup : undefined;
}

async function launchOf(
  knowledge: Knowledge,
  context: GatherContext,
  ofGroup: Resolution,
): Promise<Pick<ImageFacts, 'launch'> & Pick<Lookup, 'watches'>> {
  const template = await templateWithDesired(knowledge, context, ofGroup);
  if (!template || 'problem' in template) return { watches: [] };
  const { templateId = '', version } = template.version.facts;
  const { id, watches } = await imageOfTemplate(context, template);
  return { launch: { templateId, version, imageId: id }, watches };
}

/** An image is described when it is first seen, and again in each sweep. One call serves a whole batch. */
async function detailsOf(
  { instance, batch, shared, inSweep }: GatherContext,
  known: ImageFacts['details'],
): Promise<Pick<ImageFacts, 'details' | 'detailsProblem'>> {
  if (known && !inSweep) return { details: known };
  try {
    const images = await shared('images', () => describeImagesOf(instance, batch));
    return { details: images.get(instance.imageId ?? '') ?? known };
  } catch (error) {
    if (known) return { details: known };
    return { detailsProblem: `ec2:DescribeInstanceImageMetadata ${describeFailure(error)}` };
  }
}

export async function gatherImage(knowledge: Knowledge, context: GatherContext): Promise<Knowledge> {
  const { instance, resolver, config } = context;
  const id = instance.imageId;
  if (id === undefined) return imageFacts.write(knowledge, undefined);
  const earlier = imageFacts.read(knowledge);
  const tag = instance.tags[TAGS.image];
  const ofGroup = await resolver.fromGroup(instance);
  const desired = await (tag === undefined
    ? ofGroup && imageOfTemplate(context, ofGroup)
    : lookUp(context, tag, NO_IMAGE_SOURCE));
  const forGroup = ofGroup && (await launchOf(knowledge, context, ofGroup));
  const watches = uniq([desired, ofGroup, forGroup].flatMap((each) => each?.watches ?? []));
  return imageFacts.write(knowledge, {
    id,
    ...(await detailsOf(context, earlier?.id === id ? earlier.details : undefined)),
    desired: desired && { source: desired.source, id: desired.id, problem: desired.problem },
    alerts: tag !== undefined || config?.alertOnImages || undefined,
    launch: forGroup?.launch,
    watches: watches.length > 0 ? watches : undefined,
  });
}
