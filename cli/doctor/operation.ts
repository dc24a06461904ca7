import { paginateListSubscriptionsByTopic, SNSClient } from '@aws-sdk/client-sns';
import { uniqBy } from 'es-toolkit';
import ms from 'ms';
import { CLIENT_OPTIONS } from '../../core/aws/clients.ts';
import { counted, firstFew } from '../../core/model/plural.ts';
import { MINUTE } from '../../core/model/time.ts';
import { listUndelivered } from '../../core/store/deliveries.ts';
import { listOwedStarts } from '../../core/store/owed-starts.ts';
import { readPause } from '../../core/store/pause.ts';
import type { Service } from '../../core/store/service.ts';
import { readSweepState } from '../../core/store/sweeps.ts';
import { findUnreadable } from '../../core/store/unreadable.ts';
import { consoleLink, type Diagnosis, failed, ok, warning } from './result.ts';

const ago = (time: number): string => `${ms(Math.max(Date.now() - time, 1000), { long: true })} ago`;

export async function checkSweep({ table, config, deployment }: Service): Promise<Diagnosis> {
  const { lastStartedAt, lastCompletedAt } = await readSweepState(table);
  // Three periods, as for the alarm no-completed-sweep.
  const isRecent = (time = 0) => Date.now() - time < 3 * config.sweepMinutes * MINUTE;
  const fix = 'Read the log /aws/lambda/userdata-drift-sweep, and "No completed sweep" in docs/runbook.md.';
  const link = consoleLink(deployment, 'cloudwatch', '#logsV2:log-groups');
  if (lastCompletedAt !== undefined) {
    const message = `The last sweep completed ${ago(lastCompletedAt)}.`;
    return isRecent(lastCompletedAt) ? ok(message) : failed(message, fix, link);
  }
  const state = lastStartedAt === undefined ? 'started' : 'completed';
  return failed(
    `No sweep has ${state} yet.`,
    `Just after a deployment, wait a few minutes. Otherwise: ${fix}`,
    link,
  );
}

export async function checkDeliveries({ table }: Service): Promise<Diagnosis[]> {
  const undelivered = await listUndelivered(table);
  if (undelivered.length === 0) return [ok('No alert is stuck.')];
  return uniqBy(undelivered, ({ problem }) => problem).map(({ problem, since }) => {
    const stuck = counted(undelivered.filter((each) => each.problem === problem).length, 'message');
    return failed(
      `${stuck} stuck, from ${ago(since)}: ${problem}`,
      'Fix that cause. The next sweep then sends what is stuck.',
    );
  });
}

/** A sweep skips a record that it cannot read, so that instance or alert is not watched, and no alarm says so. */
export async function checkRecords(service: Service): Promise<Diagnosis> {
  const keys = (await findUnreadable(service)).map(({ key }) => `${key.pk} / ${key.sk}`);
  if (keys.length === 0) return ok('Every instance, alert and approval in the table can be read.');
  return failed(
    `${counted(keys.length, 'record')} in the table ${service.table.name} cannot be read: ${firstFew(keys)}.`,
    'Upgrade this CLI if the deployment is newer. Otherwise see "A record cannot be read" in docs/runbook.md.',
    consoleLink(service.deployment, 'dynamodbv2', `#item-explorer?table=${service.table.name}`),
  );
}

export async function checkAlarmTopic({
  deployment: { region, alarmTopicArn },
}: Service): Promise<Diagnosis> {
  const client = new SNSClient({ ...CLIENT_OPTIONS, region });
  const pages = paginateListSubscriptionsByTopic({ client }, { TopicArn: alarmTopicArn });
  const arns: string[] = [];
  for await (const { Subscriptions = [] } of pages) {
    arns.push(...Subscriptions.map(({ SubscriptionArn = '' }) => SubscriptionArn));
  }
  // An unconfirmed subscription has "PendingConfirmation" in place of its ARN.
  const confirmed = arns.filter((arn) => arn.startsWith('arn:'));
  if (confirmed.length > 0) return ok(`Alarms reach ${counted(confirmed.length, 'subscriber')}.`);
  const fix =
    arns.length > 0
      ? 'Follow the link in the confirmation mail.'
      : `Set alarms.emails, or subscribe to ${alarmTopicArn}.`;
  return warning('Nobody would hear an alarm.', fix);
}

export async function checkRemedies({ table }: Service): Promise<Diagnosis> {
  const overdue = (await listOwedStarts(table)).filter(({ dueAt }) => dueAt < Date.now());
  if (overdue.length > 0) {
    const names = firstFew(overdue.map(({ instanceId, region }) => `${instanceId} (${region})`));
    return failed(
      `A remedy left stopped: ${names}.`,
      'Start each. See "Instance left stopped" in docs/runbook.md.',
    );
  }
  const pause = await readPause(table);
  if (pause)
    return warning(`${pause.by} paused all remedies ${ago(pause.at)}.`, 'Run "userdata-drift resume".');
  return ok('Not paused, and no instance is left stopped.');
}
