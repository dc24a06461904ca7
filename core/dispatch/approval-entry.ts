import { pickBy } from 'es-toolkit';
import { needsAttention } from '../approvals/progress.ts';
import { startRuleDelay } from '../approvals/rules/delay.ts';
import { channelsFor } from '../channels/channels.ts';
import { teamChannel } from '../channels/slack/routes.ts';
import { BOOKKEEPING, type Delivery } from '../model/delivery.ts';
import { type Approval, isSettled } from '../model/remedy.ts';
import { DAY, epochSeconds, SECOND } from '../model/time.ts';
import { expiryOf } from '../store/approvals.ts';
import { redrawAlert } from '../store/deliveries.ts';
import type { Service } from '../store/service.ts';
import type { OutboxEntry } from './outbox.ts';
import { redrawOffers } from './redraw-offers.ts';

const BETWEEN_EDITS = 5 * SECOND;

/**
 * A rule's delay is the time in which people can cancel, so it starts once the notice has reached the channel that
 * they look at first. With no channel it starts at once.
 */
function destinationsOf(service: Service, approval: Approval): OutboxEntry['destinations'] {
  const channels = channelsFor(service, teamChannel(service.config, approval.teams));
  const destinations: OutboxEntry['destinations'] = {
    [BOOKKEEPING]: async (checkpoint) => {
      // The alert's own message shows the progress too, and needs new buttons afterwards.
      if (approval.groupId) await redrawAlert(service.table, approval.groupId);
      if (approval.state === 'halted' && !checkpoint.said) {
        await redrawOffers(service);
        checkpoint.said = [approval.state];
      }
      if (channels.length === 0) await startRuleDelay(service, approval);
    },
  };
  for (const [position, [name, channel]] of channels.entries()) {
    destinations[name] = async (checkpoint) => {
      const again = await channel.sendApproval(approval, checkpoint);
      if (typeof again === 'number') return again;
      if (position === 0) await startRuleDelay(service, approval);
      return undefined;
    };
  }
  return destinations;
}

export function approvalEntry(service: Service, approval: Approval, delivery: Delivery): OutboxEntry {
  const revision = String(approval.version);
  const expiry = expiryOf(approval);
  const all = destinationsOf(service, approval);
  // A destination that is configured later is not sent a month of finished approvals.
  const isHistory = isSettled(approval) && delivery.destinations[BOOKKEEPING]?.delivered === revision;
  return {
    delivery,
    revision,
    minInterval: BETWEEN_EDITS,
    isUrgent: needsAttention(approval),
    destinations: isHistory ? pickBy(all, (_, name) => name in delivery.destinations) : all,
    // It must outlive the approval, which DynamoDB may delete days late, or that would be announced again.
    expiresAt: expiry && epochSeconds(expiry + 30 * DAY),
  };
}
