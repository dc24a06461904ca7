import {
  DescribeInstanceAttributeCommand,
  DescribeSpotInstanceRequestsCommand,
  type Instance as Ec2Instance,
} from '@aws-sdk/client-ec2';
import { memoize } from 'es-toolkit';
import pMap from 'p-map';
import type { InstanceRef } from '../model/instance.ts';
import type { Scope } from '../model/scope.ts';
import { ec2 } from './ec2.ts';
import { mayHaveLocalDisks } from './instance-types.ts';
import { describeFully } from './instances.ts';

/** What decides whether an instance can be stopped, and what a stop destroys. */
export interface StopFacts {
  instanceStoreRoot: boolean;
  /** Its type has local disks. */
  instanceStore: boolean;
  spot: 'stoppable' | 'unstoppable' | undefined;
  /** An AWS service operates it. */
  managed: boolean;
  hibernates: boolean;
}

const FLEET_TAGS = ['aws:ec2spot:fleet-request-id', 'aws:ec2:fleet-id'];

async function spotKind(scope: Scope, instance: Ec2Instance): Promise<StopFacts['spot']> {
  if (instance.InstanceLifecycle !== 'spot') return undefined;
  const inFleet = instance.Tags?.some(({ Key = '' }) => FLEET_TAGS.includes(Key));
  if (inFleet || !instance.SpotInstanceRequestId) return 'unstoppable';
  const { SpotInstanceRequests: [request] = [] } = await ec2(scope).send(
    new DescribeSpotInstanceRequestsCommand({ SpotInstanceRequestIds: [instance.SpotInstanceRequestId] }),
  );
  const lasting = request?.Type === 'persistent' && request.State !== 'cancelled';
  return lasting && !request.LaunchGroup && !request.AvailabilityZoneGroup ? 'stoppable' : 'unstoppable';
}

/** By instance id. */
export async function readStopFacts(scope: Scope, instanceIds: string[]): Promise<Map<string, StopFacts>> {
  const hasLocalDisks = memoize((type: string | undefined) => mayHaveLocalDisks(scope, type));
  const read = async (instance: Ec2Instance): Promise<[string, StopFacts]> => [
    instance.InstanceId ?? '',
    {
      instanceStoreRoot: instance.RootDeviceType === 'instance-store',
      instanceStore: await hasLocalDisks(instance.InstanceType),
      spot: await spotKind(scope, instance),
      managed: instance.Operator?.Managed === true,
      hibernates: instance.HibernationOptions?.Configured === true,
    },
  ];
  return new Map(await pMap(await describeFully(scope, instanceIds), read, { concurrency: 4 }));
}

export async function hasStopProtection(ref: InstanceRef): Promise<boolean> {
  const { DisableApiStop } = await ec2(ref).send(
    new DescribeInstanceAttributeCommand({ InstanceId: ref.instanceId, Attribute: 'disableApiStop' }),
  );
  return DisableApiStop?.Value === true;
}
