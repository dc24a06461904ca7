import type { RemedyRights } from '../interface.ts';
import { DOCUMENT_NAME } from './payload/protocol.ts';

export const rights: RemedyRights = ({ arns, tagged }) => [
  // SendCommand needs both: our document, and an instance that opted in.
  { actions: ['ssm:SendCommand'], resources: arns('ssm', `document/${DOCUMENT_NAME}`) },
  {
    actions: ['ssm:SendCommand'],
    resources: arns('ec2', 'instance/*'),
    conditions: tagged('ssm:resourceTag', 'run'),
  },
  { actions: ['ssm:ListCommands', 'ssm:GetCommandInvocation'], resources: ['*'] },
];
