import { once } from 'es-toolkit';
import type { Scope } from '../../core/model/scope.ts';
import { listRows } from '../../core/store/rows.ts';
import type { Service } from '../../core/store/service.ts';
import { checkDeadLetters, redrive } from './dead-letters.ts';
import { checkEventBus, checkEvents } from './events.ts';
import { checkAlarmTopic, checkDeliveries, checkRemedies, checkSweep } from './operation.ts';
import { type Result, run, type Verdict } from './result.ts';
import { checkSlack, sendTestAlerts } from './slack.ts';
import { checkSourceAccess, checkSourceBucket } from './sources.ts';
import { checkSsm } from './ssm.ts';
import { checkStack } from './stack.ts';
import { checkTrail } from './trail.ts';

export interface Actions {
  testAlert?: boolean;
  redrive?: boolean;
}

/** Every check that applies to this deployment, side by side. Only the two actions change anything. */
export async function runChecks(service: Service, actions: Actions): Promise<Result[]> {
  const { config, deployment, scopes, table } = service;
  const { eventBus } = config.notify;
  const rows = once(async () => (await listRows(table, scopes)).filter((row) => !row.ended));
  const inEachScope = (check: string, judge: (scope: Scope) => Promise<Verdict>) =>
    scopes.map((scope) => run(check, () => judge(scope), scope.region));
  const remedyChecks = () => [
    ...inEachScope('ssm', async (scope) => checkSsm(scope, await rows())),
    run('remedies', () => checkRemedies(service)),
  ];
  const results = await Promise.all([
    ...inEachScope('stack', (scope) => checkStack(service, scope)),
    ...inEachScope('trail', (scope) => checkTrail(service, scope)),
    ...inEachScope('events', (scope) => checkEvents(service, scope)),
    checkSlack(service),
    ...(actions.testAlert ? [run('test-alert', () => sendTestAlerts(service))] : []),
    ...(eventBus ? [run('event-bus', () => checkEventBus(deployment, eventBus))] : []),
    run('sources', async () => checkSourceAccess(await rows())),
    ...config.sources.buckets.map((bucket) =>
      run('source-bucket', () => checkSourceBucket(deployment, bucket)),
    ),
    ...(config.mode === 'remediate' ? remedyChecks() : []),
    run('sweep', () => checkSweep(service)),
    run('deliveries', () => checkDeliveries(service)),
    run('dead-letters', () => (actions.redrive ? redrive(deployment) : checkDeadLetters(deployment))),
    run('alarms', () => checkAlarmTopic(service)),
  ]);
  return results.flat();
}
