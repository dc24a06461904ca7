import { compact, uniq } from 'es-toolkit';
import { needsAttention } from '../approvals/progress.ts';
import { renderApproval, renderCall } from '../channels/slack/messages/approval.ts';
import { approverLists, hasApprovers, type Matter, mentionsFor } from '../channels/slack/rights.ts';
import { permalink, post, threadOf } from '../channels/slack/send.ts';
import type { Config } from '../model/config.ts';
import type { Memo, Posted } from '../model/delivery.ts';
import { type Approval, isRemedy } from '../model/remedy.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { readDelivery } from '../store/deliveries.ts';
import { readGroup } from '../store/groups.ts';
import type { Table } from '../store/table.ts';
import { keepMessage } from './channel.ts';
import { groupDeliveryId } from './job.ts';
import { callOf, sayOnce } from './milestones.ts';
import type { Round } from './round.ts';
import { isAbandoned } from './routes.ts';

const ALERT_WAIT = 10 * SECOND;

// Only a critical finding's Accept ever waits for a second person.
const matterOf = ({ action, teams }: Approval): Matter => ({ action, teams, critical: !isRemedy(action) });

/** A failure goes to those on call, and a wait to those who can end it. */
function whoToCall(config: Config, approval: Approval): string[] {
  if (needsAttention(approval)) return mentionsFor(config, approval);
  const deciders = uniq(approverLists(config, matterOf(approval)).flat());
  if (approval.state !== 'needs-second') return deciders;
  return deciders.filter((id) => !approval.approvers.some((approver) => approver.id === id));
}

async function alertOf(table: Table, { groupId }: Approval): Promise<Posted | undefined> {
  if (!groupId) return undefined;
  return (await readDelivery(table, groupDeliveryId(groupId))).destinations.slack?.memo.posted;
}

/** A rule can approve before the alert has been posted, and its thread is worth a short wait. */
async function isAlertComing(table: Table, approval: Approval): Promise<boolean> {
  const { groupId, createdAt } = approval;
  if (!groupId || needsAttention(approval) || createdAt + MINUTE <= Date.now()) return false;
  return (await readGroup(table, groupId))?.cause.channel !== undefined;
}

async function tell(
  round: Round,
  approval: Approval,
  { channel, alert }: { channel: string; alert?: Posted },
  memo: Memo,
): Promise<void> {
  const { config, deployment } = round.service;
  const message = renderApproval(approval, {
    accountId: deployment.accountId,
    homeRegion: deployment.region,
    hasButtons: hasApprovers(config, matterOf(approval)),
    alertUrl: alert?.threadTs && permalink(config.slack.apiUrl, alert),
  });
  const kept = await keepMessage(round, memo, alert ? threadOf(alert) : { channel }, message);
  Object.assign(memo, kept);
  const place = { ...threadOf(kept.posted), broadcast: needsAttention(approval) };
  await sayOnce(memo, callOf(approval), async () =>
    post(await round.slack(), place, renderCall(approval, whoToCall(config, approval))),
  );
}

/** Keeps an approval's message up to date in its alert's thread, else in `channel`. Returns a time if it has to wait. */
export async function sendToThread(
  round: Round,
  approval: Approval,
  channel: string,
  memo: Memo,
): Promise<number | undefined> {
  const { config, table } = round.service;
  const alert = await alertOf(table, approval);
  if (!memo.posted && !alert && (await isAlertComing(table, approval))) return Date.now() + ALERT_WAIT;
  try {
    await tell(round, approval, { channel, alert }, memo);
  } catch (error) {
    if (!compact([memo.posted, alert]).some((tried) => isAbandoned(config, tried.channel, error)))
      throw error;
    memo.posted = undefined;
    await tell(round, approval, { channel }, memo);
  }
  return undefined;
}
