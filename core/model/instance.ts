import * as z from 'zod';
import { scopeKey, scopeOf, scopeSchema } from './scope.ts';

export const INSTANCE_ID = /^i-[0-9a-f]{8,17}$/;

export const instanceRefSchema = scopeSchema.extend({ instanceId: z.string() });
export type InstanceRef = z.infer<typeof instanceRefSchema>;

/** Only the scope and the id of something larger, for a message or a record. */
export const refOf = (ref: InstanceRef): InstanceRef => ({ ...scopeOf(ref), instanceId: ref.instanceId });

/** Tells an instance from every other, in a map or a sort key. */
export const refKey = (ref: InstanceRef): string => `${scopeKey(ref)}#${ref.instanceId}`;

/** What DescribeInstances says, cut down to what drift depends on. */
export const instanceSchema = instanceRefSchema.extend({
  name: z.string().optional(),
  state: z.enum(['pending', 'running', 'stopping', 'stopped', 'shutting-down', 'terminated']),
  platform: z.enum(['linux', 'windows']),
  instanceType: z.string().optional(),
  /** Absent from a row that an older release wrote last. */
  imageId: z.string().optional(),
  /** The latest start. */
  launchTime: z.number(),
  /** When the primary network interface was attached, which no restart moves. */
  firstLaunchTime: z.number().optional(),
  rootVolumeId: z.string().optional(),
  profileArn: z.string().optional(),
  /** Its Auto Scaling group. */
  groupName: z.string().optional(),
  /** The service that owns and replaces it, such as EKS. */
  owner: z.string().optional(),
  hasAutoPublicIp: z.boolean(),
  /** A stored row keeps only our tags and those that the config names. */
  tags: z.record(z.string(), z.string()),
});
export type Instance = z.infer<typeof instanceSchema>;

export function isGone(instance: Instance): boolean {
  return instance.state === 'shutting-down' || instance.state === 'terminated';
}
