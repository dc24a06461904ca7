import type { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { type AllowLevel, levelsAllowing, TAGS } from '../../core/model/tags.ts';
import { DOCUMENT_NAME } from '../../core/remedies/run/payload/protocol.ts';
import { physicalName } from '../resources/function.ts';
import type { Resources, Settings } from '../settings.ts';
import { APPROVALS, REMEDIES } from './findings.ts';
import { allow, inEachRegion, objects, partitions } from './statements.ts';

/** AWS lists both keys for the call, but not which it sets. `IfExists` on one would admit any attribute. */
const NAMES_USER_DATA: Record<string, object>[] = [
  { StringEqualsIgnoreCase: { 'ec2:Attribute': 'userData' } },
  { Null: { 'ec2:Attribute/UserData': 'false' } },
];

function tagged(service: string, level: AllowLevel): Record<string, object> {
  return { StringEquals: { [`${service}:ResourceTag/${TAGS.allow}`]: levelsAllowing(level) } };
}

/** Any version of the function, and its executions. Built from the name, as a reference would be circular. */
export function remediateVersions({ stack }: Settings): string[] {
  return [`${stack.formatArn({ service: 'lambda', resource: 'function' })}:${physicalName('remediate')}:*`];
}

export function recordApprovals(resources: Resources): PolicyStatement[] {
  const keys = [...APPROVALS, ...REMEDIES];
  return [...partitions(resources, 'write', keys), ...partitions(resources, 'delete', keys)];
}

function runCommands(resources: Resources): PolicyStatement[] {
  return [
    // SendCommand needs both: our document, and an instance that opted in.
    ...allow(['ssm:SendCommand'], inEachRegion(resources, 'ssm', `document/${DOCUMENT_NAME}`)),
    ...allow(['ssm:SendCommand'], inEachRegion(resources, 'ec2', 'instance/*'), {
      StringEquals: { [`ssm:resourceTag/${TAGS.allow}`]: levelsAllowing('run') },
    }),
    ...allow(['ssm:ListCommands', 'ssm:GetCommandInvocation'], ['*']),
    ...objects(resources, ['PutObject', 'GetObject', 'DeleteObject', 'DeleteObjectVersion'], 'runs'),
  ];
}

/**
 * Auto Scaling lets a refresh name a template version only if its caller could launch from it. That is a
 * wide right, so it takes `refreshRoles`.
 */
function launchFromTemplates(resources: Resources): PolicyStatement[] {
  const { refreshRoles } = resources.config;
  if (refreshRoles.length === 0) return [];
  return [
    ...allow(['ec2:RunInstances'], ['*'], {
      ArnLike: { 'ec2:LaunchTemplate': inEachRegion(resources, 'ec2', 'launch-template/*') },
    }),
    ...allow(['iam:PassRole'], refreshRoles, {
      StringEquals: { 'iam:PassedToService': 'ec2.amazonaws.com' },
    }),
  ];
}

/** Everything that changes an instance. Only the remediator's role has it, and never a right to write tags. */
export function changeInstances(resources: Resources): PolicyStatement[] {
  const instances = inEachRegion(resources, 'ec2', 'instance/*');
  const groups = inEachRegion(resources, 'autoscaling', 'autoScalingGroup:*');
  const refresh = [
    'autoscaling:StartInstanceRefresh',
    'autoscaling:CancelInstanceRefresh',
    'autoscaling:UpdateAutoScalingGroup',
  ];
  return [
    ...runCommands(resources),
    ...NAMES_USER_DATA.flatMap((condition) =>
      allow(['ec2:ModifyInstanceAttribute'], instances, { ...tagged('ec2', 'run'), ...condition }),
    ),
    ...allow(['ec2:StopInstances', 'ec2:StartInstances'], instances, tagged('ec2', 'restart')),
    // Without it, an instance whose volumes are under a customer key falls back to stopped.
    ...allow(['kms:CreateGrant'], ['*'], {
      Bool: { 'kms:GrantIsForAWSResource': 'true' },
      StringLike: { 'kms:ViaService': 'ec2.*.amazonaws.com' },
    }),
    ...allow(refresh, groups, tagged('autoscaling', 'replace')),
    ...launchFromTemplates(resources),
  ];
}
