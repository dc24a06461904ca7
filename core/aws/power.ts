import {
  EC2Client,
  ModifyInstanceAttributeCommand,
  StartInstancesCommand,
  StopInstancesCommand,
} from '@aws-sdk/client-ec2';
import { errorName } from '../model/errors.ts';
import type { InstanceRef } from '../model/instance.ts';
import { perScope } from './clients.ts';
import { ec2 } from './ec2.ts';
import { isDenied } from './failures.ts';
import { describeFully } from './instances.ts';

// EC2 has no conditional write, so a blind retry could overwrite what someone else wrote in between.
const ec2Once = perScope((options) => new EC2Client({ ...options, maxAttempts: 1 }));

export interface Power {
  state: 'pending' | 'running' | 'stopping' | 'stopped' | 'gone';
  launchTime: number;
  /** When it was told to stop. EC2 does not say for a shutdown from inside. */
  stoppedAt: number | undefined;
  hibernated: boolean;
}

export async function readPower(ref: InstanceRef): Promise<Power> {
  const [instance] = await describeFully(ref, [ref.instanceId]);
  const state = instance?.State?.Name ?? 'terminated';
  const [, day, time] =
    /\(([\d-]+) ([\d:.]+) (?:GMT|UTC)\)/.exec(instance?.StateTransitionReason ?? '') ?? [];
  return {
    state: state === 'terminated' || state === 'shutting-down' ? 'gone' : state,
    launchTime: instance?.LaunchTime?.getTime() ?? 0,
    stoppedAt: Date.parse(`${day}T${time}Z`) || undefined,
    hibernated: instance?.StateReason?.Code === 'Client.UserInitiatedHibernate',
  };
}

export async function stopInstance(ref: InstanceRef): Promise<void> {
  await ec2(ref).send(new StopInstancesCommand({ InstanceIds: [ref.instanceId] }));
}

export async function startInstance(ref: InstanceRef): Promise<void> {
  await ec2Once(ref).send(new StartInstancesCommand({ InstanceIds: [ref.instanceId] }));
}

/** EC2 gives these only to a caller whom it has authorized. */
const AUTHORIZED = /^(DryRunOperation|IncorrectInstanceState|Insufficient\w*Capacity)$/;

/** Asks IAM, and starts nothing. Throws if the answer does not say. */
export async function mayStartInstance(ref: InstanceRef): Promise<boolean> {
  try {
    await ec2Once(ref).send(new StartInstancesCommand({ InstanceIds: [ref.instanceId], DryRun: true }));
    return true;
  } catch (error) {
    if (isDenied(error)) return false;
    if (AUTHORIZED.test(errorName(error))) return true;
    throw error;
  }
}

/** Makes exactly one request. The SDK does the base64 encoding. */
export async function writeUserDataOnce(ref: InstanceRef, bytes: Uint8Array): Promise<void> {
  await ec2Once(ref).send(
    new ModifyInstanceAttributeCommand({ InstanceId: ref.instanceId, UserData: { Value: bytes } }),
  );
}
