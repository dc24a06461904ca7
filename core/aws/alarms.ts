import { CloudWatchClient, DescribeAlarmsCommand } from '@aws-sdk/client-cloudwatch';
import type { Scope } from '../model/scope.ts';
import { perScope } from './clients.ts';

const cloudWatch = perScope((options) => new CloudWatchClient(options));

export interface AlarmRef extends Scope {
  name: string;
}

/** `OK`, `ALARM` or `INSUFFICIENT_DATA`. Undefined when there is no such alarm. */
export async function readAlarmState(alarm: AlarmRef): Promise<string | undefined> {
  const { MetricAlarms = [], CompositeAlarms = [] } = await cloudWatch(alarm).send(
    new DescribeAlarmsCommand({ AlarmNames: [alarm.name], AlarmTypes: ['MetricAlarm', 'CompositeAlarm'] }),
  );
  return [...MetricAlarms, ...CompositeAlarms][0]?.StateValue;
}
