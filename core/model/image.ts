import * as z from 'zod';

export const IMAGE_ID = /^ami-[0-9a-f]{8,17}$/;

/** The topic of a finding on an image. Rules name it in `statuses`. */
export const IMAGE_OUTDATED = 'image-outdated';

/** What EC2 says of an image. */
export const imageDetailsSchema = z.object({
  createdAt: z.number().optional(),
  /** May be in the future. */
  deprecatedAt: z.number().optional(),
  deregistered: z.boolean(),
  /** Absent unless the account uses Allowed AMIs. */
  allowed: z.boolean().optional(),
});
export type ImageDetails = z.infer<typeof imageDetailsSchema>;
