import { DescribeInstanceAttributeCommand } from '@aws-sdk/client-ec2';
import type { InstanceRef } from '../model/instance.ts';
import { ec2 } from './ec2.ts';

/** The stored attribute. No user data reads as no bytes. */
export async function readUserData(ref: InstanceRef): Promise<Uint8Array> {
  const { UserData } = await ec2(ref).send(
    new DescribeInstanceAttributeCommand({ InstanceId: ref.instanceId, Attribute: 'userData' }),
  );
  return Buffer.from(UserData?.Value ?? '', 'base64');
}
