import { type _InstanceType, DescribeInstanceTypesCommand, type InstanceTypeInfo } from '@aws-sdk/client-ec2';
import type { Scope } from '../model/scope.ts';
import { ec2 } from './ec2.ts';

async function describeTypes(scope: Scope, types: string[]): Promise<InstanceTypeInfo[]> {
  // With no types named, the call would describe them all.
  if (types.length === 0) return [];
  const request = new DescribeInstanceTypesCommand({ InstanceTypes: types as _InstanceType[] });
  return (await ec2(scope).send(request)).InstanceTypes ?? [];
}

export async function includesXen(scope: Scope, types: string[]): Promise<boolean> {
  return (await describeTypes(scope, types)).some(({ Hypervisor }) => Hypervisor === 'xen');
}

/** True unless the type is known to have no local disks. */
export async function mayHaveLocalDisks(scope: Scope, type: string | undefined): Promise<boolean> {
  const [described] = await describeTypes(scope, type ? [type] : []);
  return described?.InstanceStorageSupported !== false;
}
