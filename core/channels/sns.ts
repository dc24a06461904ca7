import { compact } from 'es-toolkit';
import { describeDecision, describeProgress } from '../approvals/progress.ts';
import { publishToTopic } from '../aws/topics.ts';
import { describeActor } from '../model/actor.ts';
import type { Deployment } from '../model/deployment.ts';
import type { Approval } from '../model/remedy.ts';
import { isoTime } from '../model/time.ts';
import type { Service } from '../store/service.ts';
import { type Alert, openMembers } from './alert-view.ts';
import { causeLabel, consoleUrl, tally, title, unreviewedWarning, wordsFor } from './alert-wording.ts';
import {
  approvalCommands,
  approvalTitle,
  describeCommand,
  describeEarliestStart,
  earliestStart,
} from './approval-wording.ts';
import type { Channel } from './channel.ts';
import { type AlertChange, changeOf, sendIfNews } from './delivery-timing.ts';
import { alertEvents, approvalEvent, EVENT_VERSION } from './events.ts';
import { commandLine, number, utcMinute } from './format.ts';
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
  const { cause, evidence, members } = alert;
  const open = openMembers(alert);
  const listed = open.length > 0 ? open : members;
  const label = !cause.reason && causeLabel(cause);
  const reason = !wordsFor(alert).selfEvident && (cause.reason ?? evidence?.reason);
  const desired = open.length > 0 ? 'Desired' : 'Desired then';
  const edit = evidence?.change;
  const command = (name: string) => commandLine(alert.homeRegion, name, listed[0]?.instanceId ?? '');
  const text = mailText(
    title(alert),
    '',
    reason && (open.length > 0 ? reason : `When it was open: ${reason}`),
    open.length > 0 && wordsFor(alert).consequence,
    open.length < members.length && `Closed: ${tally(alert)}.`,
    unreviewedWarning(alert),
    '',
    `As of: ${utcMinute(Date.now())}`,
    `Account: ${alert.accountId}`,
    cause.team && `Team: ${cause.team}`,
    label && `${wordsFor(alert).outlivesInstance ? 'Launched with' : desired}: ${label}`,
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

export function approvalMail(deployment: Deployment, approval: Approval, startsAfter?: number): Mail {
  const { goOn, stop } = approvalCommands(approval, deployment.region);
  const text = mailText(
    describeDecision(approval),
    ...describeProgress(approval).split('\n'),
    startsAfter !== undefined && describeEarliestStart(startsAfter),
    '',
    ...compact([goOn, stop]).map(describeCommand),
    `As of ${utcMinute(approval.updatedAt)}, account ${deployment.accountId}, approval ${approval.id}`,
  );
  return { subject: approvalTitle(approval), text, json: approvalEvent(deployment, approval, startsAfter) };
}

function overviewMail({ kind, at, title, lead, entries, accountId, homeRegion }: Overview): Mail {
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
    json: { version: EVENT_VERSION, type: 'Notice', account: accountId, kind, title, text },
  };
}

export function snsChannel({ deployment, config }: Service, topicArn: string): Channel {
  const publish = (mail: Mail) => publishToTopic(topicArn, mail);
  return {
    sendAlert: (alert, checkpoint) =>
      sendIfNews(alert, checkpoint, () => publish(alertMail(alert, changeOf(alert, checkpoint)))),
    sendApproval: (approval, checkpoint) =>
      announceOnce(checkpoint, milestoneOf(approval), () =>
        publish(approvalMail(deployment, approval, earliestStart(config, approval))),
      ),
    sendOverview: (overview) => publish(overviewMail(overview)),
  };
}
