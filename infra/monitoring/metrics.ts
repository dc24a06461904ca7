import { Duration } from 'aws-cdk-lib';
import { Metric } from 'aws-cdk-lib/aws-cloudwatch';
import type { Config } from '../../core/model/config.ts';
import { METRIC_NAMESPACE } from '../../core/model/deployment.ts';

const STATISTICS = {
  SweepCompleted: 'Sum',
  OpenFindings: 'Maximum',
  UndeliveredAlerts: 'Maximum',
  InstancesLeftStopped: 'Maximum',
};

/** One of the service's own metrics. Each is reported once a sweep, so its period is `sweepMinutes`. */
export function metric(metricName: keyof typeof STATISTICS, { sweepMinutes }: Config): Metric {
  return new Metric({
    namespace: METRIC_NAMESPACE,
    metricName,
    dimensionsMap: { service: 'userdata-drift' },
    statistic: STATISTICS[metricName],
    period: Duration.minutes(sweepMinutes),
  });
}
