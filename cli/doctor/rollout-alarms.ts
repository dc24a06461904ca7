import { parseAlarm, readAlarmState } from '../../core/aws/alarms.ts';
import type { Scope } from '../../core/model/scope.ts';
import { consoleLink, type Diagnosis, failed, ok, warning } from './result.ts';

/** Whether an alarm in `rollout.alarms` could tell a rollout that all is well. Only the state OK does. */
export async function checkRolloutAlarm(home: Scope, nameOrArn: string): Promise<Diagnosis> {
  const alarm = parseAlarm(nameOrArn, home);
  const subject = `${alarm.name} in ${alarm.region}`;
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
