import { compact } from 'es-toolkit';
import { describeDecision, describeProgress } from '../approvals/progress.ts';
import { accountOf, describeAccount } from '../model/accounts.ts';
import { describeActor } from '../model/actor.ts';
import type { Member } from '../model/alert.ts';
import type { Approval } from '../model/remedy.ts';
import { isoTime } from '../model/time.ts';
import type { Service } from '../store/service.ts';
import { type Alert, alertAccounts, openMembers } from './alert-view.ts';
import { causeLabel, consoleUrl, tally, title, unreviewedWarning, wordsFor } from './alert-wording.ts';
import {
  approvalAccounts,
  approvalCommands,
  approvalTitle,
  describeCommand,
  describeEarliestStart,
  earliestStart,
} from './approval-wording.ts';
import type { Channel } from './channel.ts';
import { type AlertChange, changeOf, sendIfNews } from './delivery-timing.ts';
import { alertEvents, approvalEvent, EVENT_VERSION, type Sender, senderOf } from './events.ts';
import { accountList, commandLine, number, utcMinute } from './format.ts';
import { announceOnce, milestoneOf } from './milestones.ts';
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
  const { accounts, cause, evidence, members } = alert;
  const open = openMembers(alert);
  const listed = open.length > 0 ? open : members;
  const label = !cause.reason && causeLabel(cause);
  const reason = !wordsFor(alert).selfEvident && (cause.reason ?? evidence?.reason);
  const desired = open.length > 0 ? 'Desired' : 'Desired then';
  const inAccount = (member: Member) =>
    accounts ? ` in ${describeAccount(accountOf(accounts, member))}` : '';
  const edit = evidence?.change;
  const command = (name: string) => commandLine(alert.homeRegion, name, listed[0]?.instanceId ?? '');
  const text = mailText(
    title(alert),
    '',
    reason && (open.length > 0 ? reason : `When it was open: ${reason}`),
    open.length > 0 && wordsFor(alert).consequence,
    open.length < members.length && `Closed: ${tally(alert)}.`,
    unreviewedWarning(alert),
    ...alert.decisions
      .slice(0, MAX_LINES)
      .map(({ by, reason: why }) => why !== undefined && `Reason given by ${by}: ${why}`),
    '',
    `As of: ${utcMinute(Date.now())}`,
    `Account: ${accountList(alertAccounts(alert) ?? [{ id: alert.accountId }])}`,
    cause.team && `Team: ${cause.team}`,
    label && `${wordsFor(alert).outlivesInstance ? 'Launched with' : desired}: ${label}`,
    edit && `Changed: ${isoTime(edit.at)}${edit.actor ? ` by ${describeActor(edit.actor)}` : ''}`,
    '',
    ...listed
      .slice(0, MAX_LINES)
      .map((member) => `- ${member.name || member.instanceId}${inAccount(member)}: ${consoleUrl(member)}`),
    listed.length > MAX_LINES && `...and ${number(listed.length - MAX_LINES)} more`,
    '',
    open.length > 0 ? `Details and remedies: ${command('show')}` : `History: ${command('history')}`,
  );
  return { subject: title(alert), text, json: alertEvents(alert, change)[0] ?? {} };
}

export function approvalMail(sender: Sender, approval: Approval, startsAfter?: number): Mail {
  const { goOn, stop } = approvalCommands(approval, sender.region);
  const accounts = accountList(approvalAccounts(sender.accounts, approval) ?? [{ id: sender.accountId }]);
  const text = mailText(
    describeDecision(approval),
    ...describeProgress(approval).split('\n'),
    startsAfter !== undefined && describeEarliestStart(startsAfter),
    '',
    ...compact([goOn, stop]).map(describeCommand),
    `As of ${utcMinute(approval.updatedAt)}, account ${accounts}, approval ${approval.id}`,
  );
  return { subject: approvalTitle(approval), text, json: approvalEvent(sender, approval, startsAfter) };
}

function overviewMail({ kind, at, title, lead, entries, event, accountId, homeRegion }: Overview): Mail {
  const lines = worstFirst(entries)
    .slice(0, MAX_LINES)
    .map((entry) => `- ${entryTitle(entry)}: ${entryLabel(entry)}`);
  const text = mailText(
    `${title} (account ${accountId}, as of ${utcMinute(at)})`,
    lead,
    ...lines,
    entries.length > MAX_LINES && `...and ${number(entries.length - MAX_LINES)} more`,
    `All instances: ${commandLine(homeRegion, 'status')}`,
  );
  return {
    subject: title,
    text,
    json: { version: EVENT_VERSION, type: 'Notice', account: accountId, kind, title, text, ...event },
  };
}

export function snsChannel(service: Service, topicArn: string): Channel {
  async function publish(mail: Mail): Promise<void> {
    // Most deployments have no topic, so its client stays out of a cold start.
    const { publishToTopic } = await import('../aws/topics.ts');
    await publishToTopic(topicArn, mail);
  }
  return {
    sendAlert: (alert, checkpoint) =>
      sendIfNews(alert, checkpoint, () => publish(alertMail(alert, changeOf(alert, checkpoint)))),
    sendApproval: (approval, checkpoint) =>
      announceOnce(checkpoint, milestoneOf(approval), () =>
        publish(approvalMail(senderOf(service), approval, earliestStart(service.config, approval))),
      ),
    sendOverview: (overview) => publish(overviewMail(overview)),
  };
}
