import {
  AutoScalingClient,
  type AutoScalingGroup,
  DescribeAutoScalingGroupsCommand,
  DescribeInstanceRefreshesCommand,
} from '@aws-sdk/client-auto-scaling';
import type { Scope } from '../model/scope.ts';
import { perScope } from './clients.ts';

export const autoScaling = perScope((options) => new AutoScalingClient(options));

const UNDER_WAY = ['Pending', 'InProgress', 'Baking', 'Cancelling', 'RollbackInProgress'];

export async function describeGroup(scope: Scope, name: string): Promise<AutoScalingGroup | undefined> {
  const { AutoScalingGroups } = await autoScaling(scope).send(
    new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name] }),
  );
  return AutoScalingGroups?.[0];
}

export async function isRefreshing(scope: Scope, name: string): Promise<boolean> {
  // Newest first, and only one can be under way.
  const { InstanceRefreshes = [] } = await autoScaling(scope).send(
    new DescribeInstanceRefreshesCommand({ AutoScalingGroupName: name, MaxRecords: 1 }),
  );
  return InstanceRefreshes.some(({ Status = '' }) => UNDER_WAY.includes(Status));
}

/** The members that a refresh of ours replaces: it keeps those on standby or protected, and some are leaving anyway. */
export function replaceableMembers({ Instances = [] }: AutoScalingGroup): string[] {
  return Instances.filter(
    ({ ProtectedFromScaleIn, LifecycleState = '' }) =>
      !ProtectedFromScaleIn && !/^(Standby|Terminat|Detach)/.test(LifecycleState),
  ).map(({ InstanceId = '' }) => InstanceId);
}
