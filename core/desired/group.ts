import type { AutoScalingGroup, LaunchTemplateOverrides } from '@aws-sdk/client-auto-scaling';
import type { TemplateSource } from './source.ts';

const overrideFor = (group: AutoScalingGroup, instanceType?: string): LaunchTemplateOverrides | undefined =>
  group.MixedInstancesPolicy?.LaunchTemplate?.Overrides?.find(
    ({ InstanceType }) => InstanceType === instanceType,
  );

/** The image that the group gives this instance type in place of its template's, if any. */
export const imageOverrideOf = (group: AutoScalingGroup, instanceType?: string): string | undefined =>
  overrideFor(group, instanceType)?.ImageId;

/** What the group would launch this instance type from. Nothing, for a group on a launch configuration. */
export function templateOfGroup(group: AutoScalingGroup, instanceType?: string): TemplateSource | undefined {
  const mixed = group.MixedInstancesPolicy?.LaunchTemplate;
  const override = overrideFor(group, instanceType);
  const { LaunchTemplateId, Version } =
    override?.LaunchTemplateSpecification ?? mixed?.LaunchTemplateSpecification ?? group.LaunchTemplate ?? {};
  if (!LaunchTemplateId) return undefined;
  return { kind: 'launch-template', templateId: LaunchTemplateId, version: Version || '$Default' };
}
