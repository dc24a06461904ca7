import { chunk } from 'es-toolkit';
import { needsAttention } from '../approvals/progress.ts';
import { type Accounts, accountOf, accountsAmong } from '../model/accounts.ts';
import type { Member } from '../model/alert.ts';
import { type Checkpoint, shortDigest } from '../model/delivery.ts';
import type { Deployment } from '../model/deployment.ts';
import type { Approval } from '../model/remedy.ts';
import { isoTime } from '../model/time.ts';
import { hubAccounts, type Service } from '../store/service.ts';
import { type Alert, openMembers, totalMembers } from './alert-view.ts';
import { title } from './alert-wording.ts';
import { approvalAccounts, approvalCommands, earliestStart } from './approval-wording.ts';
import type { Channel } from './channel.ts';
import { type AlertChange, changeOf, markAnnounced } from './delivery-timing.ts';
import type { Overview } from './overview.ts';

/** Within a version, fields and values are only ever added. docs/alerts.md is the reference. */
export const EVENT_VERSION = 1;

/** Keeps an event, and an SNS message that holds one, under 256 KB whatever the instances are called. */
const INSTANCES_PER_EVENT = 100;

const optionalTime = (at: number | undefined) => (at === undefined ? undefined : isoTime(at));

function instanceOf({ accounts }: Alert, member: Member) {
  const { instanceId, region, name, joinedAt, left } = member;
  const state = left?.outcome ?? 'open';
  const account = accounts && accountOf(accounts, member);
  return {
    instanceId,
    account: account?.id,
    accountName: account?.name,
    region,
    name,
    state,
    openedAt: isoTime(joinedAt),
    closedAt: optionalTime(left?.at),
  };
}

/** One event for each hundred instances. */
export function alertEvents(alert: Alert, change: AlertChange) {
  const { cause, evidence, members } = alert;
  const parts = chunk(members, INSTANCES_PER_EVENT);
  return parts.map((part, index) => ({
    version: EVENT_VERSION,
    type: `Alert ${change}`,
    account: alert.accountId,
    accounts: alert.accounts && accountsAmong(alert.accounts, part),
    alertId: alert.id,
    status: cause.topic,
    critical: cause.critical ?? false,
    title: title(alert),
    reason: cause.reason ?? evidence?.reason,
    team: cause.team,
    release: cause.release,
    source: cause.source,
    sourceVersion: cause.version,
    changedBy: evidence?.change?.actor?.name,
    changedAt: optionalTime(evidence?.change?.at),
    open: openMembers(alert).length,
    total: totalMembers(alert),
    part: index + 1,
    parts: parts.length,
    instances: part.map((member) => instanceOf(alert, member)),
  }));
}

/** Where a message comes from. Only a hub has `accounts`. */
export type Sender = Pick<Deployment, 'accountId' | 'region'> & { accounts?: Accounts | undefined };

export const senderOf = (service: Service): Sender => ({
  ...service.deployment,
  accounts: hubAccounts(service),
});

function approvalState({ accountId, accounts }: Sender, approval: Approval) {
  return {
    version: EVENT_VERSION,
    type: 'Approval Updated',
    account: accountId,
    accounts: approvalAccounts(accounts, approval),
    approvalId: approval.id,
    alertId: approval.groupId,
    action: approval.action,
    state: approval.state,
    needsAttention: needsAttention(approval),
    reason: approval.stop?.why,
    approvers: approval.approvers.map(({ kind, id }) => ({ kind, id })),
    total: approval.total,
    done: approval.counts.done,
    skipped: approval.counts.skipped,
    failed: approval.counts.failed,
  };
}

/** `startsAfter` is the approval's `earliestStart`. */
export function approvalEvent(sender: Sender, approval: Approval, startsAfter?: number) {
  return {
    ...approvalState(sender, approval),
    startsAfter: approval.state === 'scheduled' ? optionalTime(approval.notBefore ?? startsAfter) : undefined,
    cancelCommand: approvalCommands(approval, sender.region).stop?.line,
  };
}

/** An event for every change of an alert or an approval. */
export function eventsChannel(service: Service, bus: string): Channel {
  const { deployment, config } = service;
  const sender = senderOf(service);

  async function put(detail: { type: string }): Promise<void> {
    // Most deployments have no bus, so its client stays out of a cold start.
    const { putEvent } = await import('../aws/event-bus.ts');
    await putEvent(deployment, bus, detail);
  }

  async function sendAlert(alert: Alert, checkpoint: Checkpoint): Promise<void> {
    const sent = shortDigest(alertEvents(alert, 'Updated'));
    if (checkpoint.told && checkpoint.sent === sent) return;
    const change = changeOf(alert, checkpoint);
    // Automation may rely on every alert being opened before it is closed.
    const changes: AlertChange[] = change === 'Closed' && !checkpoint.told ? ['Opened', 'Closed'] : [change];
    checkpoint.sent = undefined;
    for (const event of changes.flatMap((each) => alertEvents(alert, each))) {
      await put(event);
    }
    checkpoint.sent = sent;
    markAnnounced(alert, checkpoint, Date.now());
  }

  async function sendApproval(approval: Approval, checkpoint: Checkpoint): Promise<void> {
    const sent = shortDigest(approvalState(sender, approval));
    if (checkpoint.sent === sent) return;
    await put(approvalEvent(sender, approval, earliestStart(config, approval)));
    checkpoint.sent = sent;
  }

  async function sendOverview({ event, title, accountId }: Overview): Promise<void> {
    if (!event) return;
    const detail = { version: EVENT_VERSION, account: accountId, title, ...event };
    await put(detail);
  }

  return { sendAlert, sendApproval, sendOverview };
}
