import {
  GetCommandInvocationCommand,
  paginateDescribeInstanceInformation,
  paginateListCommands,
  SendCommandCommand,
  type SendCommandCommandInput,
  SSMClient,
} from '@aws-sdk/client-ssm';
import { chunk } from 'es-toolkit';
import { errorName } from '../model/errors.ts';
import type { InstanceRef } from '../model/instance.ts';
import type { Scope } from '../model/scope.ts';
import { perScope } from './clients.ts';
import { ssm } from './ssm.ts';

// SendCommand has no idempotency token, so a retry by the SDK could run a script twice.
const ssmOnce = perScope((options) => new SSMClient({ ...options, maxAttempts: 1 }));

const MAX_FILTER_VALUES = 50;

/** Those of the instances whose SSM agent is online. */
export async function onlineAgents(scope: Scope, instanceIds: string[]): Promise<Set<string>> {
  const online = new Set<string>();
  for (const Values of chunk(instanceIds, MAX_FILTER_VALUES)) {
    const input = { Filters: [{ Key: 'InstanceIds', Values }], MaxResults: MAX_FILTER_VALUES };
    for await (const page of paginateDescribeInstanceInformation({ client: ssm(scope) }, input)) {
      for (const { InstanceId, PingStatus } of page.InstanceInformationList ?? []) {
        if (InstanceId && PingStatus === 'Online') online.add(InstanceId);
      }
    }
  }
  return online;
}

export async function isAgentOnline(ref: InstanceRef): Promise<boolean> {
  return (await onlineAgents(ref, [ref.instanceId])).has(ref.instanceId);
}

/** Makes exactly one request. */
export async function sendCommandOnce(
  ref: InstanceRef,
  input: Omit<SendCommandCommandInput, 'InstanceIds'>,
): Promise<string | undefined> {
  const { Command } = await ssmOnce(ref).send(
    new SendCommandCommand({ ...input, InstanceIds: [ref.instanceId] }),
  );
  return Command?.CommandId;
}

/** The id of the command with this comment that was sent to the instance after `since`. */
export async function findCommand(
  ref: InstanceRef,
  comment: string,
  since: number,
): Promise<string | undefined> {
  const value = new Date(since).toISOString().replace(/\.\d+Z$/, 'Z');
  const input = { InstanceId: ref.instanceId, Filters: [{ key: 'InvokedAfter' as const, value }] };
  for await (const { Commands = [] } of paginateListCommands({ client: ssm(ref) }, input)) {
    const ours = Commands.find(({ Comment }) => Comment === comment);
    if (ours) return ours.CommandId;
  }
  return undefined;
}

export interface FinishedCommand {
  /** SSM's `StatusDetails` without spaces, such as `DeliveryTimedOut`. */
  status: string;
  stdout: string | undefined;
}

const FINISHED = new Set(['Success', 'Failed', 'TimedOut', 'Cancelled']);

/** SSM can know of a command before it knows of the command's steps. */
const NOT_KNOWN_YET = new Set(['InvocationDoesNotExist', 'InvalidPluginName']);

/** Undefined while the command is under way, or too new for SSM to know of. */
export async function readFinishedCommand(
  ref: InstanceRef,
  commandId: string,
  step: string,
): Promise<FinishedCommand | undefined> {
  try {
    const {
      Status = 'Pending',
      StatusDetails = Status,
      StandardOutputContent,
    } = await ssm(ref).send(
      new GetCommandInvocationCommand({ CommandId: commandId, InstanceId: ref.instanceId, PluginName: step }),
    );
    if (!FINISHED.has(Status)) return undefined;
    return { status: StatusDetails.replaceAll(' ', ''), stdout: StandardOutputContent };
  } catch (error) {
    if (NOT_KNOWN_YET.has(errorName(error))) return undefined;
    throw error;
  }
}
