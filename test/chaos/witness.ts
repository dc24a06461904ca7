// Notes changes as AWS announces them, which it does whatever becomes of the event or of the call's response.
import { memoize } from 'es-toolkit';
import type { Call, Sandbox } from '../../sandbox/index.ts';
import type { BusEvent } from '../../sandbox/services/bus.ts';
import { hashOf } from './contents.ts';
import { type History, nameOf, type StateChange } from './truth.ts';

export const instanceIn = ({ params }: Call) => params.InstanceId ?? params['InstanceId.1'];

const CAUSES: Record<string, string> = { stopping: 'StopInstances', pending: 'StartInstances' };

export function createEventWitness({ calls, now }: Sandbox, histories: History[]) {
  /** By instance id, since a group's new member changes state before it is known whose it is. */
  const statesOf = memoize((_id: string): StateChange[] => []);
  const lastCall = (id: string, action: string) =>
    calls.findLast((call) => call.action === action && instanceIn(call) === id && !call.params.DryRun);

  function noteState(id: string, state: string) {
    const cause = CAUSES[state] && lastCall(id, CAUSES[state]);
    statesOf(id).push({ at: now(), state, byProduct: cause ? cause.caller !== 'test' : false });
  }

  function noteWrite(id: string) {
    const history = histories.find(({ machines }) => machines.some((machine) => machine.id === id));
    const call = lastCall(id, 'ModifyInstanceAttribute');
    const content = history?.contents[hashOf(Buffer.from(String(call?.params['UserData.Value']), 'base64'))];
    if (!content) throw new Error(`${id} was given user data that nobody in its history wrote`);
    const machine = history.machines.find((each) => each.id === id);
    machine?.writes.push({ at: now(), content, byProduct: call?.caller !== 'test' });
  }

  function noteRefresh(groupName: unknown, eventType: string) {
    const refreshes = histories.find((history) => nameOf(history) === groupName)?.refreshes ?? [];
    if (eventType.endsWith('Refresh Started')) refreshes.push({ at: now(), polls: [] });
    else if (!eventType.includes('Checkpoint')) Object.assign(refreshes.at(-1) ?? {}, { endedAt: now() });
  }

  function note({ detail, 'detail-type': type }: BusEvent) {
    if (typeof detail.state === 'string') noteState(String(detail['instance-id']), detail.state);
    else if (type.includes('Instance Refresh')) noteRefresh(detail.AutoScalingGroupName, type);
    else if (detail.eventName === 'ModifyInstanceAttribute' && !detail.errorCode) {
      noteWrite((detail.requestParameters as { instanceId: string }).instanceId);
    }
  }
  return { note, statesOf };
}

export type EventWitness = ReturnType<typeof createEventWitness>;
