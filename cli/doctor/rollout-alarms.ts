import { readAlarmState } from '../../core/aws/alarms.ts';
import { alarmOf } from '../../core/remedies/alarm-of.ts';
import type { Service } from '../../core/store/service.ts';
import { consoleLink, type Diagnosis, failed, ok, warning } from './result.ts';

function checkMembersAlarm({ accounts }: Service, account: string, subject: string): Diagnosis {
  if (accounts.members.some(({ id }) => id === account))
    return ok(
      `The alarm ${subject} was not checked: it is in the member ${account}. Each rollout there reads it.`,
    );
  return warning(
    `The alarm ${subject} is in account ${account}, which is not a member, so it guards no rollout.`,
    'Correct rollout.alarms, or add the account to organization, and deploy.',
  );
}

/** Whether an alarm in `rollout.alarms` could tell a rollout that all is well. Only the state OK does. */
export async function checkRolloutAlarm(service: Service, nameOrArn: string): Promise<Diagnosis> {
  const alarm = alarmOf(service, nameOrArn);
  const subject = `${alarm.name} in ${alarm.region}`;
  if (alarm.account) return checkMembersAlarm(service, alarm.account, subject);
  const state = await readAlarmState(alarm);
  if (state === 'OK') return ok(`The alarm ${subject} is OK.`);
  if (state === undefined) {
    return failed(
      `There is no alarm ${subject}, so no rollout can pass it.`,
      'Create it, or correct rollout.alarms and deploy.',
      consoleLink(alarm, 'cloudwatch', '#alarmsV2:'),
    );
  }
  if (state === 'ALARM') {
    return warning(`The alarm ${subject} is firing, which halts rollouts.`, 'Fix what it reports.');
  }
  return warning(
    `The alarm ${subject} is in ${state}, so it cannot show that a rollout is healthy.`,
    "Check its metric's name and dimensions. If the metric is reported only on errors, treat missing data as notBreaching.",
  );
}
