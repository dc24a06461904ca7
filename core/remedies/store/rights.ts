import type { RemedyRights } from '../interface.ts';

/** AWS lists both keys for the call, but not which it sets. `IfExists` on one would admit any attribute. */
const NAMES_USER_DATA: Record<string, object>[] = [
  { StringEqualsIgnoreCase: { 'ec2:Attribute': 'userData' } },
  { Null: { 'ec2:Attribute/UserData': 'false' } },
];

export const rights: RemedyRights = ({ arns, tagged }) =>
  NAMES_USER_DATA.map((condition) => ({
    actions: ['ec2:ModifyInstanceAttribute'],
    resources: arns('ec2', 'instance/*'),
    conditions: { ...tagged('ec2:ResourceTag', 'run'), ...condition },
  }));
