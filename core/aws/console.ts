import { GetConsoleOutputCommand } from '@aws-sdk/client-ec2';
import { errorName } from '../model/errors.ts';
import type { InstanceRef } from '../model/instance.ts';
import { ec2 } from './ec2.ts';

export interface ConsoleOutput {
  /** The last 64 KB. It holds whatever scripts printed, so it must not be stored, logged or posted. */
  text: string;
  /** False on Xen, where EC2 has only a copy that it takes some minutes after a start, reboot or stop. */
  live: boolean;
}

/**
 * An instance's serial console, or undefined if EC2 does not know the instance. Only Nitro has live output, so
 * elsewhere this takes two calls. Pass an earlier answer's `live` to save the first.
 */
export async function readConsole(
  ref: InstanceRef,
  { live = true }: { live?: boolean | undefined } = {},
): Promise<ConsoleOutput | undefined> {
  try {
    const { Output = '' } = await ec2(ref).send(
      new GetConsoleOutputCommand({ InstanceId: ref.instanceId, ...(live && { Latest: true }) }),
    );
    return { text: Buffer.from(Output, 'base64').toString(), live };
  } catch (error) {
    const name = errorName(error);
    if (name === 'InvalidInstanceID.NotFound') return undefined;
    if (live && /^Unsupported|^IncorrectInstanceState$/.test(name)) return readConsole(ref, { live: false });
    throw error;
  }
}
