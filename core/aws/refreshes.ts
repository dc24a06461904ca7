import {
  AutoScalingClient,
  type AutoScalingGroup,
  CancelInstanceRefreshCommand,
  DescribeInstanceRefreshesCommand,
  type DesiredConfiguration,
  type InstanceRefresh,
  type LaunchTemplateSpecification,
  RollbackInstanceRefreshCommand,
  StartInstanceRefreshCommand,
  type StartInstanceRefreshCommandInput,
  UpdateAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling';
import { DescribeLaunchTemplateVersionsCommand, type LaunchTemplateVersion } from '@aws-sdk/client-ec2';
import { errorName } from '../model/errors.ts';
import type { Scope } from '../model/scope.ts';
import { perScope } from './clients.ts';
import { ec2 } from './ec2.ts';
import { autoScaling } from './groups.ts';

// StartInstanceRefresh has no idempotency token.
const autoScalingOnce = perScope((options) => new AutoScalingClient({ ...options, maxAttempts: 1 }));

export function templateOf(group: AutoScalingGroup): LaunchTemplateSpecification | undefined {
  return group.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification ?? group.LaunchTemplate;
}

/** The group's own launch settings, with another template version. */
export function atVersion(group: AutoScalingGroup, Version: string): DesiredConfiguration {
  // AWS refuses a template that is given by both id and name.
  const template = { LaunchTemplateId: templateOf(group)?.LaunchTemplateId, Version };
  const policy = group.MixedInstancesPolicy;
  if (!policy) return { LaunchTemplate: template };
  const LaunchTemplate = { ...policy.LaunchTemplate, LaunchTemplateSpecification: template };
  return { MixedInstancesPolicy: { ...policy, LaunchTemplate } };
}

/** Undefined for a version that has been deleted. */
export async function readLaunchVersion(
  scope: Scope,
  templateId: string,
  version: string,
): Promise<LaunchTemplateVersion | undefined> {
  try {
    const { LaunchTemplateVersions } = await ec2(scope).send(
      new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId: templateId, Versions: [version] }),
    );
    return LaunchTemplateVersions?.[0];
  } catch (error) {
    if (errorName(error).endsWith('NotFound')) return undefined;
    throw error;
  }
}

/** The number of the template version that the group launches now. */
export async function launchedVersion(scope: Scope, group: AutoScalingGroup): Promise<string> {
  const { LaunchTemplateId = '', Version = '$Default' } = templateOf(group) ?? {};
  if (!Version.startsWith('$')) return Version;
  return String((await readLaunchVersion(scope, LaunchTemplateId, Version))?.VersionNumber);
}

/** The group's latest refresh, or the one with this id. */
export async function readRefresh(
  scope: Scope,
  name: string,
  id?: string,
): Promise<InstanceRefresh | undefined> {
  const { InstanceRefreshes } = await autoScaling(scope).send(
    new DescribeInstanceRefreshesCommand({
      AutoScalingGroupName: name,
      InstanceRefreshIds: id ? [id] : undefined,
      MaxRecords: 1,
    }),
  );
  return InstanceRefreshes?.[0];
}

/** Makes exactly one request. */
export async function startRefreshOnce(
  scope: Scope,
  input: StartInstanceRefreshCommandInput,
): Promise<string | undefined> {
  return (await autoScalingOnce(scope).send(new StartInstanceRefreshCommand(input))).InstanceRefreshId;
}

export async function cancelRefresh(scope: Scope, name: string): Promise<void> {
  try {
    await autoScaling(scope).send(new CancelInstanceRefreshCommand({ AutoScalingGroupName: name }));
  } catch (error) {
    if (!errorName(error).startsWith('ActiveInstanceRefreshNotFound')) throw error;
  }
}

/** False if AWS did not take the request, so that the caller can still cancel. */
export function rollBackRefresh(scope: Scope, name: string): Promise<boolean> {
  return autoScaling(scope)
    .send(new RollbackInstanceRefreshCommand({ AutoScalingGroupName: name }))
    .then(
      () => true,
      () => false,
    );
}

export async function setGroupVersion(scope: Scope, group: AutoScalingGroup, version: string): Promise<void> {
  await autoScaling(scope).send(
    new UpdateAutoScalingGroupCommand({
      AutoScalingGroupName: group.AutoScalingGroupName,
      ...atVersion(group, version),
    }),
  );
}
