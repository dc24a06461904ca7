// Fills in the truth from what the sandbox saw: its events as they happen, and its record of calls.
import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { unmarshall } from '@aws-sdk/util-dynamodb';
import { sortBy, uniqBy } from 'es-toolkit';
import type { Row } from '../../core/model/row.ts';
import { type Call, MINUTE, type Sandbox } from '../../sandbox/index.ts';
import type { BusEvent } from '../../sandbox/services/bus.ts';
import { hashOf } from './contents.ts';
import type { Attempt, History, Machine, Save } from './truth.ts';
import type { Sky } from './weather.ts';

export const instanceIn = ({ params }: Call) => params.InstanceId ?? params['InstanceId.1'];

const CAUSES: Record<string, string> = { stopping: 'StopInstances', pending: 'StartInstances' };

/** Notes a change of state or of user data. AWS announces both, whatever becomes of the event or the response. */
export function witnessEvent({ calls, now }: Sandbox, histories: History[], { detail }: BusEvent) {
  const request = detail.requestParameters as { instanceId?: string } | undefined;
  const id = detail['instance-id'] ?? request?.instanceId;
  const history = histories.find(({ machines }) => machines.some((machine) => machine.id === id));
  const machine = history?.machines.find((each) => each.id === id);
  if (!history || !machine) return;
  const last = (action?: string) =>
    calls.findLast((call) => call.action === action && instanceIn(call) === id);

  if (typeof detail.state === 'string') {
    const cause = CAUSES[detail.state] && last(CAUSES[detail.state]);
    machine.states.push({
      at: now(),
      state: detail.state,
      byProduct: cause ? cause.caller !== 'test' : false,
    });
  } else if (detail.eventName === 'ModifyInstanceAttribute' && !detail.errorCode) {
    const call = last(detail.eventName);
    const content = history.contents.get(
      hashOf(Buffer.from(String(call?.params['UserData.Value']), 'base64')),
    );
    if (!content) throw new Error(`${id} was given user data that nobody in its history wrote`);
    machine.writes.push({ at: now(), content, byProduct: call?.caller !== 'test' });
  }
}

/** The call reached its service, though the caller may never have heard. */
export const tookEffect = (call: Call, { hits }: Sky) =>
  call.status === 200 || hits.get(call) === 'lose-response' || hits.get(call) === 'crash-after';

/** Every version of every row. Of two writers of one version, only one can have been told that it succeeded. */
export function savesIn(calls: Call[], sky: Sky): Save[] {
  const candidates = calls
    .filter((call) => call.action === 'TransactWriteItems' && tookEffect(call, sky))
    .flatMap(({ time, status, params }) =>
      (params.TransactItems as { Put?: { Item: Record<string, AttributeValue> } }[]).flatMap(({ Put }) =>
        Put?.Item.knowledge
          ? [{ at: time, unconfirmed: status !== 200, row: unmarshall(Put.Item) as Row }]
          : [],
      ),
    );
  const saved = uniqBy(
    sortBy(candidates, ['unconfirmed']),
    ({ row }) => row.instance.instanceId + row.version,
  );
  return sortBy(saved, [({ row }) => row.version]);
}

function attemptsOn({ id }: Machine, { calls, commands }: Sandbox, { hits }: Sky): Attempt[] {
  const uploads = calls.flatMap(({ action, params, time }) => {
    const approvalId = String(params.Key).match(/^runs\/(\w+)/)?.[1];
    return action === 'PutObject' && approvalId && String(params.Key).includes(id)
      ? [{ approvalId, time }]
      : [];
  });
  return uniqBy(uploads, ({ approvalId }) => approvalId).map(({ approvalId, time }) => {
    const sent = commands
      .filter(({ InstanceId, Comment }) => InstanceId === id && Comment?.includes(approvalId))
      .map(({ RequestedDateTime }) => RequestedDateTime * 1000);
    const outcomeHidden = [...hits.keys()].some(
      (call) => call.service === 'ssm' && instanceIn(call) === id && call.time > time + 10 * MINUTE,
    );
    return { at: sent[0] ?? time, approvalId, sent, outcomeHidden };
  });
}

export function witnessCalls(sandbox: Sandbox, sky: Sky, histories: History[]) {
  const saves = savesIn(sandbox.calls, sky);
  const reads = sandbox.calls.filter(
    ({ caller, action, params, status }) =>
      caller !== 'test' &&
      action === 'DescribeInstanceAttribute' &&
      params.Attribute === 'userData' &&
      status === 200,
  );
  for (const machine of histories.flatMap(({ machines }) => machines)) {
    machine.saves = saves.filter(({ row }) => row.instance.instanceId === machine.id);
    machine.reads = reads.filter((call) => instanceIn(call) === machine.id).map(({ time }) => time);
    machine.attempts = attemptsOn(machine, sandbox, sky);
  }
}
