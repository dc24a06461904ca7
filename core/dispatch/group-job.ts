import { mapValues, once, pick } from 'es-toolkit';
import { autoApprove } from '../approvals/rules/apply.ts';
import { putEvent } from '../aws/event-bus.ts';
import { publishToTopic } from '../aws/topics.ts';
import { type Alert, isUrgent, openMembers } from '../channels/alert-view.ts';
import { type AlertChange, alertEvents } from '../channels/events.ts';
import { renderAlert } from '../channels/slack/messages/alert.ts';
import { alertMail } from '../channels/sns.ts';
import type { Delivery, Memo } from '../model/delivery.ts';
import type { Group } from '../model/group.ts';
import { DAY, epochSeconds, SECOND } from '../model/time.ts';
import { deleteGroup } from '../store/deliveries.ts';
import { listMembers } from '../store/groups.ts';
import type { Service } from '../store/service.ts';
import { sendToChannel } from './channel.ts';
import { currentAlert, isInherited, markTold, timeToSend } from './delivery-timing.ts';
import { readDetails } from './details.ts';
import { fingerprint, type Job } from './job.ts';
import type { Round } from './round.ts';
import { readSnapshot, type Snapshot } from './snapshot.ts';

const BETWEEN_EDITS = 10 * SECOND;

function changeOf(alert: Alert, memo: Memo): AlertChange {
  if (openMembers(alert).length === 0) return 'Closed';
  return memo.told ? 'Updated' : 'Opened';
}

/** For the webhook and the topic, where every update is a new message. */
async function sendIfNews(
  snapshot: Snapshot,
  memo: Memo,
  send: (alert: Alert) => Promise<void>,
): Promise<number | undefined> {
  const alert = currentAlert(snapshot, memo);
  const at = alert && timeToSend(alert, memo);
  if (!alert || at === undefined) return undefined;
  const isInSummary = isInherited(alert) && openMembers(alert).length > 0;
  if (!isInSummary) {
    if (at > Date.now()) return at;
    await send(alert);
  }
  // Those that the summary speaks for must not hold up the first message of its own.
  markTold(alert, memo, isInSummary ? 0 : Date.now());
  return undefined;
}

async function sendEvents(
  { deployment }: Service,
  bus: string,
  snapshot: Snapshot,
  memo: Memo,
): Promise<void> {
  const alert = currentAlert(snapshot, memo);
  if (!alert) return;
  const sent = fingerprint(alertEvents(alert, 'Updated'));
  if (memo.told && memo.sent === sent) return;
  const change = changeOf(alert, memo);
  // Automation may rely on every alert being opened before it is closed.
  const changes: AlertChange[] = change === 'Closed' && !memo.told ? ['Opened', 'Closed'] : [change];
  for (const event of changes.flatMap((each) => alertEvents(alert, each))) {
    await putEvent(deployment, bus, event);
  }
  memo.sent = sent;
  markTold(alert, memo, Date.now());
}

function destinationsOf(round: Round, group: Group, snapshot: () => Promise<Snapshot>): Job['destinations'] {
  const { service } = round;
  const { slack, notify, mode, autoRemediate } = service.config;
  const { topicArn, eventBus } = notify;
  const { channel } = group.cause;
  const destinations: Job['destinations'] = {
    ledger: async (memo) => {
      const { alert } = await snapshot();
      memo.evidence = alert.evidence;
      memo.isClosed = openMembers(alert).length === 0;
    },
  };
  if (slack.webhook) {
    destinations.webhook = async (memo) =>
      sendIfNews(await snapshot(), memo, async (alert) => {
        const { details } = await readDetails(service, { ...(await snapshot()), alert });
        const isQuiet = !isUrgent(alert.cause) || (memo.told && openMembers(alert).length === 0);
        await round.postToWebhook(
          renderAlert(alert, { ...details, mentions: isQuiet ? [] : details.mentions }),
        );
      });
  } else if (channel) {
    destinations.slack = async (memo) => sendToChannel(round, channel, await snapshot(), memo);
  }
  if (topicArn) {
    destinations.sns = async (memo) =>
      sendIfNews(await snapshot(), memo, (alert) =>
        publishToTopic(topicArn, alertMail(alert, changeOf(alert, memo))),
      );
  }
  if (eventBus) destinations.events = async (memo) => sendEvents(service, eventBus, await snapshot(), memo);
  if (mode === 'remediate' && autoRemediate.length > 0) {
    destinations.rules = async () => {
      await autoApprove(service, group, (await snapshot()).rows);
    };
  }
  return destinations;
}

/** Forgets a group that is over. Where its message is stays known for a day, for late replies to its thread. */
async function retire({ table }: Service, group: Group, delivery: Delivery): Promise<void> {
  if (!delivery.destinations.ledger?.memo.isClosed) return;
  const members = await listMembers(table, group.id);
  if (openMembers({ members }).length > 0) return;
  const destinations = mapValues(delivery.destinations, (state) => ({
    memo: pick(state?.memo ?? {}, ['posted', 'closedThrough']),
  }));
  await deleteGroup(table, group, members, {
    ...delivery,
    destinations,
    expiresAt: epochSeconds(Date.now() + DAY),
  });
}

export async function groupJob(round: Round, group: Group, delivery: Delivery): Promise<Job> {
  const { service } = round;
  const { firstCompletedAt } = await round.sweepState();
  const snapshot = once(() => readSnapshot(service, group, delivery.destinations.ledger?.memo.evidence));
  return {
    delivery,
    // Revisions start again when a cause recurs. A new config can change the buttons, or what may be shown.
    stamp: fingerprint([group.revision, group.updatedAt, firstCompletedAt, service.config]),
    pace: BETWEEN_EDITS,
    destinations: destinationsOf(round, group, snapshot),
    onDelivered: (delivered) => retire(service, group, delivered),
  };
}
