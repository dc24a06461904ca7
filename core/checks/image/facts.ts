import * as z from 'zod';
import { imageDetailsSchema } from '../../model/image.ts';
import { factsOf } from '../check.ts';

const imageFactsSchema = z.object({
  /** The image that the instance runs. */
  id: z.string(),
  details: imageDetailsSchema.optional(),
  /** Why there are no details. */
  detailsProblem: z.string().optional(),
  /** Absent with neither the image tag nor a group. It has either an `id` or a `problem`. */
  desired: z
    .object({ source: z.string().optional(), id: z.string().optional(), problem: z.string().optional() })
    .optional(),
  /** The tag or the config asks for alerts. */
  alerts: z.boolean().optional(),
  /** The template version that gives its group the desired user data, and the image that this would launch now. */
  launch: z
    .object({ templateId: z.string(), version: z.string(), imageId: z.string().optional() })
    .optional(),
  watches: z.array(z.string()).optional(),
});
export type ImageFacts = z.infer<typeof imageFactsSchema>;

export const imageFacts = factsOf('image', imageFactsSchema);

export type ImageStatus = 'current' | 'outdated' | 'unknown' | 'unmanaged';

export function imageStatus({ id, desired }: ImageFacts): ImageStatus {
  if (!desired) return 'unmanaged';
  if (desired.id === undefined) return 'unknown';
  return desired.id === id ? 'current' : 'outdated';
}

export function imageReason(facts: ImageFacts): string {
  const { id, desired } = facts;
  if (!desired) return 'No tag or Auto Scaling group says which image it should run.';
  if (desired.id === undefined) {
    const source = desired.source ? `, from ${desired.source},` : '';
    return `Its desired image${source} is not known. ${desired.problem}`;
  }
  const from = desired.source === desired.id ? 'its tag' : desired.source;
  return desired.id === id
    ? `It runs the desired image, ${id} (from ${from}).`
    : `It runs ${id}, and the desired image is ${desired.id} (from ${from}).`;
}
