import { type Message, type Sandbox, SECOND, textOf } from '../../../sandbox/index.ts';
import { SECRET } from '../contents.ts';
import { isAccepted } from '../model.ts';
import { driftShown } from '../presses.ts';
import type { Breach, History, Machine } from '../truth.ts';
import type { Sky } from '../weather.ts';
import { tookEffect } from '../witness.ts';
import { statusOf } from './findings.ts';

/** The open alerts, less those that may be repeats: Slack took them, but the product could not record that. */
export function openAlerts({ slack, calls }: Sandbox, sky: Sky): Message[] {
  const { hits } = sky;
  // A write counts even if its caller never heard so: the post is then on record, and is not repeated.
  const recorded = JSON.stringify(
    calls.filter(
      (call) => call.caller === 'dispatch' && call.service === 'dynamodb' && tookEffect(call, sky),
    ),
  );
  const upsets = [
    ...slack.requests.filter(({ method, status }) => method === 'chat.postMessage' && status === 0),
    ...[...hits.keys()].filter(({ caller }) => caller === 'dispatch'),
  ];
  const isExcused = ({ ts }: Message) =>
    !recorded.includes(ts) && upsets.some(({ time }) => Math.abs(time - Number(ts) * SECOND) < 10 * SECOND);
  return slack.messages.filter((message) => driftShown(message) && !isExcused(message));
}

/** Once all has settled, each drift is in exactly one open message, and nothing else is in any. */
export function* checkAlerts(history: History, machine: Machine, alerts: Message[]): Generator<Breach> {
  const status = statusOf(machine);
  const listed = alerts.filter((message) => textOf(message).includes(`|${machine.id}>`));
  const shown = listed.map(driftShown).join(' and ') || 'nothing';
  // `unknown` leaves an earlier finding as it was.
  if (status === 'unknown' && listed.length <= 1) return;
  const isQuiet = ['gone', 'in-sync', 'patched'].includes(status);
  const allowed = isQuiet
    ? ['nothing']
    : isAccepted(history, machine).map((quiet) => (quiet ? 'nothing' : status));
  if (allowed.includes(shown)) return;
  yield { promise: 3, what: `Slack shows ${shown} for ${machine.id}, but must show ${allowed.join(' or ')}` };
}

export async function checkSecrets({ traces, slack }: Sandbox): Promise<Breach[]> {
  const places = {
    'a log, queue, event or table item': await traces(),
    Slack: JSON.stringify(slack.requests),
  };
  // In base64 a text has three forms, by where it starts.
  const encoded = [0, 1, 2].map((skip) => Buffer.from(SECRET.slice(skip, skip + 12)).toString('base64'));
  return Object.entries(places)
    .filter(([, text]) => [SECRET, ...encoded].some((form) => text.includes(form)))
    .map(([place]) => ({ promise: 8, what: `A secret reached ${place}` }));
}
