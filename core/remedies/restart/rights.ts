import type { RemedyRights } from '../interface.ts';

/** The write and the run use the rights of `store` and `run`. */
export const rights: RemedyRights = ({ arns, tagged }) => [
  {
    actions: ['ec2:StopInstances', 'ec2:StartInstances'],
    resources: arns('ec2', 'instance/*'),
    conditions: tagged('ec2:ResourceTag', 'restart'),
  },
  // A start is authorized on these too, and they take no tag condition. The instance must still be allowed above.
  {
    actions: ['ec2:StartInstances'],
    resources: [
      ...arns('license-manager', 'license-configuration:*', '*'),
      ...arns('resource-groups', 'group/*', '*'),
    ],
  },
  // Without it, an instance whose volumes are under a customer key falls back to stopped.
  {
    actions: ['kms:CreateGrant'],
    resources: ['*'],
    conditions: {
      Bool: { 'kms:GrantIsForAWSResource': 'true' },
      StringLike: { 'kms:ViaService': 'ec2.*.amazonaws.com' },
    },
  },
];
