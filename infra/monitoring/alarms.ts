import { Alarm, type AlarmProps, ComparisonOperator, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import type { Construct } from 'constructs';
import { pascalCase, uniq } from 'es-toolkit';
import type { Resources } from '../settings.ts';
import { metric } from './metrics.ts';

function addTopic(scope: Construct, { stack, config }: Resources): ITopic {
  if (config.alarms.topicArn) return Topic.fromTopicArn(scope, 'AlarmTopic', config.alarms.topicArn);
  // Not encrypted: CloudWatch cannot publish under the AWS-managed key, and an alarm holds nothing secret.
  const topic = new Topic(scope, 'AlarmTopic', { displayName: 'userdata-drift', enforceSSL: true });
  // A topic with any policy of its own loses the default one, which is what lets alarms in.
  topic.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['sns:Publish'],
      resources: [topic.topicArn],
      conditions: { StringEquals: { 'aws:SourceAccount': stack.account } },
    }),
  );
  return topic;
}

type AlarmCondition = Partial<AlarmProps> & Pick<AlarmProps, 'metric'> & { meaning: string };

/** Each alarm's condition, keyed by the anchor of its entry in docs/runbook.md. */
function conditions({ config, queues }: Resources): Record<string, AlarmCondition> {
  const always: Record<string, AlarmCondition> = {
    'no-completed-sweep': {
      meaning: 'No sweep has completed for three periods, so drift may go unseen.',
      metric: metric('SweepCompleted', config),
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      evaluationPeriods: 3,
      treatMissingData: TreatMissingData.BREACHING,
    },
    'dead-letters': {
      meaning: 'A message failed on every attempt, and is in the dead-letter queue.',
      metric: queues.deadLetters.metricApproximateNumberOfMessagesVisible(),
      // SQS stops reporting on a queue that has been empty for some hours.
      treatMissingData: TreatMissingData.NOT_BREACHING,
    },
    'undelivered-alert': {
      meaning: 'An alert is waiting and cannot be delivered.',
      metric: metric('UndeliveredAlerts', config),
      evaluationPeriods: 2,
    },
  };
  if (config.mode === 'detect') return always;
  const meaning = 'A remedy stopped an instance and could not start it again.';
  return { ...always, 'instance-left-stopped': { meaning, metric: metric('InstancesLeftStopped', config) } };
}

export function addAlarms(scope: Construct, resources: Resources): { topic: ITopic; alarms: Alarm[] } {
  const { emails, runbookUrl = 'docs/runbook.md' } = resources.config.alarms;
  const topic = addTopic(scope, resources);
  for (const email of uniq(emails)) topic.addSubscription(new EmailSubscription(email));
  const topicPolicy = topic.node.tryFindChild('Policy');
  const alarms = Object.entries(conditions(resources)).map(([entry, { meaning, ...condition }]) => {
    const alarm = new Alarm(scope, `${pascalCase(entry)}Alarm`, {
      alarmName: `userdata-drift-${entry}`,
      alarmDescription: `${meaning} Run "userdata-drift doctor". Runbook: ${runbookUrl}#${entry}`,
      threshold: 1,
      evaluationPeriods: 1,
      // A gap between two reports is no sign of recovery.
      treatMissingData: TreatMissingData.IGNORE,
      ...condition,
    });
    alarm.addAlarmAction(new SnsAction(topic));
    // An alarm notifies once, on entering its state, so the topic's policy must be there by then.
    if (topicPolicy) alarm.node.addDependency(topicPolicy);
    return alarm;
  });
  return { topic, alarms };
}
