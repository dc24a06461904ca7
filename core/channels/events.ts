import { chunk } from 'es-toolkit';
import { needsAttention } from '../approvals/progress.ts';
import type { Deployment } from '../model/deployment.ts';
import type { Member } from '../model/group.ts';
import type { Approval } from '../model/remedy.ts';
import { isoTime } from '../model/time.ts';
import { type Alert, openMembers } from './alert-view.ts';
import { title } from './alert-wording.ts';

/** Within a version, fields and values are only ever added. docs/alerts.md is the reference. */
export const EVENT_VERSION = 1;

/** Keeps an event, and an SNS message that holds one, under 256 KB whatever the instances are called. */
const INSTANCES_AN_EVENT = 100;

const optionalTime = (at: number | undefined) => (at === undefined ? undefined : isoTime(at));

function instanceOf({ instanceId, region, name, joinedAt, left }: Member) {
  const state = left?.outcome ?? 'open';
  return { instanceId, region, name, state, openedAt: isoTime(joinedAt), closedAt: optionalTime(left?.at) };
}

export type AlertChange = 'Opened' | 'Updated' | 'Closed';

/** One event for each hundred instances. */
export function alertEvents(alert: Alert, change: AlertChange) {
  const { cause, evidence, members } = alert;
  const parts = chunk(members, INSTANCES_AN_EVENT);
  return parts.map((part, index) => ({
    version: EVENT_VERSION,
    type: `Alert ${change}`,
    account: alert.accountId,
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
    total: members.length,
    part: index + 1,
    parts: parts.length,
    instances: part.map(instanceOf),
  }));
}

export function approvalEvent({ accountId }: Deployment, approval: Approval) {
  return {
    version: EVENT_VERSION,
    type: 'Approval Updated',
    account: accountId,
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
