import { compact } from 'es-toolkit';
import { describeDecision, describeProgress } from '../approvals/progress.ts';
import { describeActor } from '../model/actor.ts';
import type { Deployment } from '../model/deployment.ts';
import type { Approval } from '../model/remedy.ts';
import { isoTime } from '../model/time.ts';
import { type Alert, openMembers } from './alert-view.ts';
import {
  causeLabel,
  commandLine,
  consequence,
  consoleUrl,
  isSelfEvident,
  number,
  tally,
  title,
} from './alert-wording.ts';
import { approvalCommands, approvalTitle } from './approval-wording.ts';
import { type AlertChange, alertEvents, approvalEvent, EVENT_VERSION } from './events.ts';
import { entryLabel, entryTitle, type Overview, worstFirst } from './overview.ts';

const MAX_LINES = 20;

/** An SNS message: text for people, JSON for programs. Neither holds content. */
interface Mail {
  subject: string;
  text: string;
  json: object;
}

/** A line break in a name must not be able to pass for a line of ours. */
function mailText(...lines: (string | false | undefined)[]): string {
  return lines.flatMap((line) => (typeof line === 'string' ? line.replace(/\p{Cc}/gu, ' ') : [])).join('\n');
}

export function alertMail(alert: Alert, change: AlertChange): Mail {
  const { cause, evidence, members } = alert;
  const open = openMembers(alert);
  const listed = open.length > 0 ? open : members;
  const label = !cause.reason && causeLabel(cause);
  const reason = !isSelfEvident(cause) && (cause.reason ?? evidence?.reason);
  const edit = evidence?.change;
  const command = (name: string) => commandLine(alert.homeRegion, name, listed[0]?.instanceId ?? '');
  const text = mailText(
    title(alert),
    '',
    reason && (open.length > 0 ? reason : `When it was open: ${reason}`),
    open.length > 0 && consequence(cause),
    open.length < members.length && `Closed: ${tally(members)}.`,
    '',
    `Account: ${alert.accountId}`,
    cause.team && `Team: ${cause.team}`,
    label && `Desired: ${label}`,
    edit && `Changed: ${isoTime(edit.at)}${edit.actor ? ` by ${describeActor(edit.actor)}` : ''}`,
    '',
    ...listed
      .slice(0, MAX_LINES)
      .map((member) => `- ${member.name || member.instanceId}: ${consoleUrl(member)}`),
    listed.length > MAX_LINES && `...and ${number(listed.length - MAX_LINES)} more`,
    '',
    open.length > 0 ? `Details and remedies: ${command('show')}` : `History: ${command('history')}`,
  );
  return { subject: title(alert), text, json: alertEvents(alert, change)[0] ?? {} };
}

export function approvalMail(deployment: Deployment, approval: Approval): Mail {
  const { goOn, stop } = approvalCommands(approval, deployment.region);
  const text = mailText(
    describeDecision(approval),
    ...describeProgress(approval).split('\n'),
    '',
    ...compact([goOn, stop]).map(({ purpose, line }) => `${purpose}: ${line}`),
    `Account ${deployment.accountId}, approval ${approval.id}`,
  );
  return { subject: approvalTitle(approval), text, json: approvalEvent(deployment, approval) };
}

export function overviewMail(kind: string, { title, lead, entries, accountId, homeRegion }: Overview): Mail {
  const lines = worstFirst(entries)
    .slice(0, MAX_LINES)
    .map((entry) => `- ${entryTitle(entry)}: ${entryLabel(entry)}`);
  const text = mailText(
    `${title} (account ${accountId})`,
    lead,
    ...lines,
    entries.length > MAX_LINES && `...and ${number(entries.length - MAX_LINES)} more`,
    `All instances: ${commandLine(homeRegion, 'status')}`,
  );
  return {
    subject: title,
    text,
    json: { version: EVENT_VERSION, type: 'Notice', account: accountId, kind, title, text },
  };
}
