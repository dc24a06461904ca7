import * as z from 'zod';
import { actorOf, callerFields } from '../aws/identity.ts';
import { writeRecordSchema } from '../aws/write-record.ts';
import { watchKey } from '../desired/source.ts';
import type { Actor, Write } from '../model/actor.ts';
import { INSTANCE_ID } from '../model/instance.ts';
import type { Scope } from '../model/scope.ts';
import { scopeSchema } from '../model/scope.ts';

export interface InstancesHint extends Scope {
  kind: 'instances';
  instanceIds: string[];
  write?: Write;
  taggedBy?: Actor;
}

export interface SourceHint {
  kind: 'source';
  /** Absent for an object, which instances in any Region may use. */
  scope?: Scope;
  watch: string;
}

/** A request to check some instances, or all that follow a source. It may be lost, doubled or late, and holds no content. */
export type Hint = InstancesHint | SourceHint;

const instanceId = z.string().regex(INSTANCE_ID);

/** Keeps only instance ids, since tag events name volumes and other resources too. */
const instances = (
  region: string,
  ids: string[],
  more?: Pick<InstancesHint, 'write' | 'taggedBy'>,
): Hint => ({
  kind: 'instances',
  region,
  instanceIds: ids.filter((id) => INSTANCE_ID.test(id)),
  ...more,
});
const source = (watch: string, region?: string): Hint => ({
  kind: 'source',
  scope: region ? { region } : undefined,
  watch,
});

const event = <Detail extends z.ZodType>(from: string, detail: Detail) =>
  z.object({ source: z.literal(from), region: z.string(), detail });

const template = z.object({ launchTemplateId: z.string() });
const templateResponse = z.union([
  z
    .object({ CreateLaunchTemplateVersionResponse: z.object({ launchTemplateVersion: template }) })
    .transform((response) => response.CreateLaunchTemplateVersionResponse.launchTemplateVersion),
  z
    .object({ ModifyLaunchTemplateResponse: z.object({ launchTemplate: template }) })
    .transform((response) => response.ModifyLaunchTemplateResponse.launchTemplate),
]);

const tagRecord = z.object({
  eventName: z.enum(['CreateTags', 'DeleteTags']),
  requestParameters: z.object({
    resourcesSet: z.object({ items: z.array(z.object({ resourceId: z.string() })) }),
  }),
  ...callerFields,
});

const hintSchema = z.union([
  scopeSchema.extend({ kind: z.literal('instances'), instanceIds: z.array(instanceId) }),
  event('aws.ec2', z.object({ 'instance-id': instanceId })).transform(({ region, detail }) =>
    instances(region, [detail['instance-id']]),
  ),
  event('aws.ec2', writeRecordSchema).transform(({ region, detail }) =>
    instances(region, [detail.instanceId], { write: detail.write }),
  ),
  event('aws.ec2', tagRecord).transform(({ region, detail }) => {
    const ids = detail.requestParameters.resourcesSet.items.map(({ resourceId }) => resourceId);
    return instances(region, ids, { taggedBy: actorOf(detail) });
  }),
  event('aws.tag', z.object({}))
    .extend({ resources: z.array(z.string()) })
    .transform(({ region, resources }) =>
      instances(
        region,
        resources.map((arn) => arn.split('/').at(-1) ?? ''),
      ),
    ),
  event('aws.ec2', z.object({ responseElements: templateResponse })).transform(({ region, detail }) =>
    source(watchKey.template(detail.responseElements.launchTemplateId), region),
  ),
  event('aws.autoscaling', z.object({ AutoScalingGroupName: z.string() })).transform(({ region, detail }) =>
    source(watchKey.group(detail.AutoScalingGroupName), region),
  ),
  event(
    'aws.autoscaling',
    z.object({ requestParameters: z.object({ autoScalingGroupName: z.string() }) }),
  ).transform(({ region, detail }) =>
    source(watchKey.group(detail.requestParameters.autoScalingGroupName), region),
  ),
  event('aws.ssm', z.object({ name: z.string() })).transform(({ region, detail }) =>
    source(watchKey.parameter(detail.name), region),
  ),
  event(
    'aws.s3',
    z.object({ bucket: z.object({ name: z.string() }), object: z.object({ key: z.string() }) }),
  ).transform(({ detail }) => source(watchKey.object(detail.bucket.name, detail.object.key))),
]);

/** Reads a message of the hints queue. The error never quotes it, since an unknown message might hold anything. */
export function parseHint(body: string): Hint {
  try {
    return hintSchema.parse(JSON.parse(body));
  } catch {
    throw new Error('The message is not an event that this service knows');
  }
}
