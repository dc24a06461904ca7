import type { Grant, RemedyRights, RightsContext } from '../interface.ts';

/**
 * Auto Scaling lets a refresh name a template version only if its caller could launch from it. That is a
 * wide right, so it takes `refreshRoles`.
 */
function launchFromTemplates({ config, arns, inWatchedRegions }: RightsContext): Grant[] {
  if (config.refreshRoles.length === 0) return [];
  const imageParameters = [
    { resource: 'parameter/aws/service/*', account: '' },
    ...config.sources.parameterPaths.map((path) => ({ resource: `parameter${path.replace(/\/$/, '')}/*` })),
  ];
  return [
    {
      actions: ['ec2:RunInstances'],
      resources: ['*'],
      conditions: { ArnLike: { 'ec2:LaunchTemplate': arns('ec2', 'launch-template/*') } },
    },
    // Only as part of a launch, so that the role cannot give an existing instance the allow tag.
    {
      actions: ['ec2:CreateTags'],
      resources: ['*'],
      conditions: { StringEquals: { 'ec2:CreateAction': 'RunInstances' } },
    },
    {
      actions: ['iam:PassRole'],
      resources: config.refreshRoles,
      conditions: { StringEquals: { 'iam:PassedToService': 'ec2.amazonaws.com' } },
    },
    { actions: ['ssm:GetParameters'], ...inWatchedRegions('ssm', imageParameters) },
  ];
}

export const rights: RemedyRights = (context) => [
  {
    actions: [
      'autoscaling:StartInstanceRefresh',
      'autoscaling:CancelInstanceRefresh',
      'autoscaling:RollbackInstanceRefresh',
      'autoscaling:UpdateAutoScalingGroup',
    ],
    resources: context.arns('autoscaling', 'autoScalingGroup:*'),
    conditions: context.tagged('autoscaling:ResourceTag', 'replace'),
  },
  ...launchFromTemplates(context),
];
