import { uniq } from 'es-toolkit';
import { type Message, type Sandbox, SECOND, textOf } from '../../../sandbox/index.ts';
import { SECRET } from '../contents.ts';
import { FAILURES, recordedVerdicts } from '../model/boots.ts';
import { desiredAt } from '../model/desired.ts';
import { editVerdicts } from '../model/edits.ts';
import { hasImageFinding } from '../model/images.ts';
import { isEdit, isQuiet } from '../model/quiet.ts';
import { driftVerdicts } from '../model/status.ts';
import { topicOf } from '../presses.ts';
import { type Recording, tookEffect } from '../recording.ts';
import { type Breach, contentOf, type History, isWatched, type Machine, type Topic } from '../truth.ts';
import { statusOf } from './findings.ts';

const DRIFT: string[] = ['failed', 'outdated', 'not-run'];

/** The messages at rest, less those that may be repeats: Slack took them, but the product could not record that. */
export function recordedMessages({ calls, slackRequests, rest }: Recording): Message[] {
  const byDispatch = calls.filter(({ caller }) => caller === 'dispatch');
  // A write counts even if its caller never heard so: the post is then on record, and is not repeated.
  const recorded = JSON.stringify(
    byDispatch.filter((call) => call.service === 'dynamodb' && tookEffect(call)),
  );
  const upsets = [
    ...slackRequests.filter(({ method, status }) => method === 'chat.postMessage' && status === 0),
    ...byDispatch.filter(({ fault }) => fault),
  ];
  const isExcused = ({ ts }: Message) =>
    !recorded.includes(ts) && upsets.some(({ time }) => Math.abs(time - Number(ts) * SECOND) < 10 * SECOND);
  return rest.messages.filter((message) => !isExcused(message));
}

/** What Slack may show for a finding with this topic, or for `none`. */
type UnlessQuiet = (topic: string) => string[];

/** A failed boot stays open until it is accepted, a script has run there, or its instance has been gone a while. */
function allowedBootAlerts(history: History, machine: Machine, unlessQuiet: UnlessQuiet) {
  const failure = recordedVerdicts(machine).find(({ outcome }) => FAILURES.includes(outcome));
  if (machine.excludedAt || !failure) {
    const isOverdue =
      !machine.excludedAt &&
      recordedVerdicts(machine).length === 0 &&
      machine.saves.at(-1)?.facts.boot?.overdue;
    return isOverdue ? ['nothing', 'boot'] : ['nothing'];
  }
  const mayHaveRun = machine.attempts.some(
    (attempt) => attempt.sent.length > 0 && contentOf(history, machine, attempt)?.kind !== 'failing',
  );
  return [...unlessQuiet('boot'), ...(mayHaveRun || !isWatched(machine) ? ['nothing'] : [])];
}

function allowedUserDataAlerts(history: History, machine: Machine, unlessQuiet: UnlessQuiet) {
  const status = statusOf(machine);
  const allowed = { edit: ['nothing'], drift: ['nothing'], unknown: ['nothing'] };
  if (DRIFT.includes(status)) return { ...allowed, drift: unlessQuiet(status) };
  if (isEdit(status)) {
    const desired = desiredAt(history, machine);
    const drift = desired ? driftVerdicts(history, machine, desired) : [];
    return { ...allowed, edit: unlessQuiet(status), drift: ['nothing', ...drift] };
  }
  if (status !== 'unknown') return allowed;
  const edits = editVerdicts(history, machine);
  // What is written to an instance that cannot be read may or may not have been seen.
  if (machine.readsDeniedAt && machine.writes.length > 0) edits.push('none', 'modified', 'critical');
  // Without desired, a write that restored it cannot be told from another edit.
  const unproved = machine.writes.length > 0 && edits.includes('none') ? ['modified'] : [];
  // `unknown` leaves a finding of drift as it was.
  return {
    edit: [...edits.flatMap(unlessQuiet), ...unproved],
    drift: ['nothing', ...DRIFT],
    unknown: unlessQuiet(status),
  };
}

/** What Slack may show about an instance, of each kind of finding. */
function allowedAlerts(history: History, machine: Machine, now: number) {
  const unlessQuiet: UnlessQuiet = (topic) =>
    topic === 'none'
      ? ['nothing']
      : isQuiet(history, machine, topic as Topic, now).map((quiet) => (quiet ? 'nothing' : topic));
  return {
    ...allowedUserDataAlerts(history, machine, unlessQuiet),
    boot: allowedBootAlerts(history, machine, unlessQuiet),
    image: unlessQuiet(isWatched(machine) && hasImageFinding(history, machine) ? 'image' : 'none'),
  };
}

const kindOf = (topic: Topic) => (isEdit(topic) ? 'edit' : DRIFT.includes(topic) ? 'drift' : topic);

const PROMISES: Record<string, number> = { edit: 12, boot: 13, image: 14 };

/** Once all has settled, each finding is in exactly one open message, and nothing else is in any. */
export function* checkAlerts(
  history: History,
  machine: Machine,
  messages: Message[],
  now: number,
): Generator<Breach> {
  const { id, writes } = machine;
  const lists = (message: Message | Message['edits'][number]) => textOf(message).includes(`|${id}>`);
  const open = messages.filter(lists).flatMap((message) => topicOf(message) ?? []);
  for (const [kind, allowed] of Object.entries(allowedAlerts(history, machine, now))) {
    const shown = open.filter((topic) => kindOf(topic) === kind).join(' and ') || 'nothing';
    if (allowed.includes(shown)) continue;
    const what = `Slack shows ${shown} for the ${kind} of ${id}, but must show ${uniq(allowed).join(' or ')}`;
    yield { promise: PROMISES[kind] ?? 3, what };
  }
  const incidents = messages.filter((message) =>
    [...message.edits, message].some((copy) => topicOf(copy) === 'critical' && lists(copy)),
  );
  if (writes.length === 1 && incidents.length > 1) {
    yield { promise: 12, what: `One edit of ${id} was posted as ${incidents.length} critical alerts` };
  }
}

/** A diff shows a script's name, so Slack must never have had that of a sensitive one. */
export function* checkWithheld({ plan, contents }: History, { slackRequests }: Recording): Generator<Breach> {
  if (!plan.sensitive) return;
  const said = JSON.stringify(slackRequests);
  const shown = Object.values(contents).find(({ name, kind }) => kind !== 'empty' && said.includes(name));
  if (shown) yield { promise: 8, what: `Slack was shown ${shown.name}, which Terraform marks sensitive` };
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
