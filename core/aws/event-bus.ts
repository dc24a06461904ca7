import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import type { Scope } from '../model/scope.ts';
import { SECOND } from '../model/time.ts';
import { perScope } from './clients.ts';

const TIMEOUT = 5 * SECOND;

const eventBridge = perScope((options) => new EventBridgeClient(options));

export async function putEvent(scope: Scope, bus: string, detail: { type: string }): Promise<void> {
  const entry = {
    EventBusName: bus,
    Source: 'userdata-drift',
    DetailType: detail.type,
    Detail: JSON.stringify(detail),
  };
  const { Entries } = await eventBridge(scope).send(new PutEventsCommand({ Entries: [entry] }), {
    abortSignal: AbortSignal.timeout(TIMEOUT),
  });
  // A rejected entry comes back inside a successful response.
  const code = Entries?.[0]?.ErrorCode;
  if (code) throw new Error(`EventBridge rejected the event: ${code}`);
}
