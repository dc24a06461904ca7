import { pickBy } from 'es-toolkit';
import { needsAttention } from '../approvals/progress.ts';
import { startRuleDelay } from '../approvals/rules/delay.ts';
import { putEvent } from '../aws/event-bus.ts';
import { publishToTopic } from '../aws/topics.ts';
import { approvalEvent } from '../channels/events.ts';
import { renderApproval } from '../channels/slack/messages/approval.ts';
import { mentionsFor } from '../channels/slack/rights.ts';
import { approvalMail } from '../channels/sns.ts';
import type { Delivery } from '../model/delivery.ts';
import { type Approval, isSettled } from '../model/remedy.ts';
import { DAY, epochSeconds, SECOND } from '../model/time.ts';
import { expiryOf } from '../store/approvals.ts';
import { touchGroup } from '../store/deliveries.ts';
import { sendToThread } from './approval-thread.ts';
import { fingerprint, type Job, type Send } from './job.ts';
import { milestoneOf, sayOnce } from './milestones.ts';
import type { Round } from './round.ts';
import { teamChannel } from './routes.ts';

const BETWEEN_EDITS = 5 * SECOND;

function destinationsOf(round: Round, approval: Approval): Job['destinations'] {
  const { config, deployment, table } = round.service;
  const { topicArn, eventBus } = config.notify;
  const { groupId } = approval;
  const channel = teamChannel(config, approval.teams);
  const destinations: Job['destinations'] = {
    // The alert's own message shows the progress too, and needs new buttons afterwards.
    ledger: async () => {
      if (groupId) await touchGroup(table, groupId);
    },
  };
  if (config.slack.webhook) {
    const where = { accountId: deployment.accountId, homeRegion: deployment.region, hasButtons: false };
    const mentions = needsAttention(approval) ? mentionsFor(config, approval) : [];
    destinations.webhook = (memo) =>
      sayOnce(memo, milestoneOf(approval), () =>
        round.postToWebhook(renderApproval(approval, where, mentions)),
      );
  } else if (channel) {
    destinations.slack = (memo) => sendToThread(round, approval, channel, memo);
  }
  if (topicArn) {
    destinations.sns = (memo) =>
      sayOnce(memo, milestoneOf(approval), () =>
        publishToTopic(topicArn, approvalMail(deployment, approval)),
      );
  }
  if (eventBus) {
    destinations.events = async (memo) => {
      const event = approvalEvent(deployment, approval);
      if (memo.sent !== fingerprint(event)) await putEvent(deployment, eventBus, event);
      memo.sent = fingerprint(event);
    };
  }
  return destinations;
}

/** Where people look for a rule's notice and its Cancel, best first. `ledger` stands for no destination at all. */
const NOTICE_DESTINATIONS = ['slack', 'webhook', 'sns', 'events', 'ledger'] as const;

/** A rule's delay is time to press Cancel, so it starts only once the notice has been delivered. */
function startingRuleDelay(
  { service }: Round,
  approval: Approval,
  all: Job['destinations'],
): Job['destinations'] {
  const name = NOTICE_DESTINATIONS.find((each) => all[each]) ?? 'ledger';
  const send: Send = async (memo) => {
    const again = await all[name]?.(memo);
    if (typeof again === 'number') return again;
    await startRuleDelay(service, approval);
    return undefined;
  };
  return { ...all, [name]: send };
}

export function approvalJob(round: Round, approval: Approval, delivery: Delivery): Job {
  const stamp = String(approval.version);
  const expiry = expiryOf(approval);
  const all = startingRuleDelay(round, approval, destinationsOf(round, approval));
  // A destination that is configured later is not sent a month of finished approvals.
  const isHistory = isSettled(approval) && delivery.destinations.ledger?.delivered === stamp;
  return {
    delivery,
    stamp,
    pace: BETWEEN_EDITS,
    destinations: isHistory ? pickBy(all, (_, name) => name in delivery.destinations) : all,
    // It must outlive the approval, which DynamoDB may delete days late, or that would be announced again.
    expiresAt: expiry && epochSeconds(expiry + 30 * DAY),
  };
}
