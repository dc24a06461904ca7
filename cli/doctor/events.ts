import { DescribeEventBusCommand, EventBridgeClient, ListRulesCommand } from '@aws-sdk/client-eventbridge';
import { difference } from 'es-toolkit';
import { perScope } from '../../core/aws/clients.ts';
import { FORWARDED_BUS } from '../../core/model/deployment.ts';
import { errorName } from '../../core/model/errors.ts';
import { counted, firstFew } from '../../core/model/plural.ts';
import type { Scope } from '../../core/model/scope.ts';
import { isSameScope } from '../../core/model/scope.ts';
import type { Service } from '../../core/store/service.ts';
import { RULE_PREFIX, ruleName } from '../../infra/events/names.ts';
import { regionalRules } from '../../infra/events/patterns.ts';
import { consoleLink, type Diagnosis, failed, ok, REDEPLOY_FIX } from './result.ts';

const eventBridge = perScope((options) => new EventBridgeClient(options));

/** A failed diagnosis if any of these EventBridge rules is missing from the bus or disabled. Otherwise undefined. */
async function findBrokenRules(scope: Scope, bus: string, names: string[]): Promise<Diagnosis | undefined> {
  const { Rules = [] } = await eventBridge(scope)
    .send(new ListRulesCommand({ EventBusName: bus, NamePrefix: RULE_PREFIX, Limit: 100 }))
    .catch((error: unknown) => {
      if (errorName(error) === 'ResourceNotFoundException') return { Rules: [] };
      throw error;
    });
  const link = consoleLink(scope, 'events', '#/rules');
  const missing = difference(
    names,
    Rules.map(({ Name = '' }) => Name),
  );
  if (missing.length > 0) {
    // CloudFormation does not recreate a resource that was deleted by hand.
    const fix = `${REDEPLOY_FIX} If someone deleted them, see "A resource was deleted" in docs/runbook.md.`;
    return failed(`Missing from the bus ${bus} in ${scope.region}: ${firstFew(missing)}.`, fix, link);
  }
  const disabled = names.filter((name) =>
    Rules.some(({ Name, State }) => Name === name && State === 'DISABLED'),
  );
  if (disabled.length === 0) return undefined;
  return failed(
    `Disabled on the bus ${bus} in ${scope.region}: ${firstFew(disabled)}.`,
    'Enable each rule.',
    link,
  );
}

/** The rules that bring a Region's events to the queue. Another Region's pass a rule there, and then one at home. */
export async function checkEvents({ config, deployment }: Service, scope: Scope): Promise<Diagnosis> {
  const ids = Object.keys(regionalRules(config));
  if (isSameScope(scope, deployment)) {
    const names = [...ids, 'Published', 'Sweep'].map((id) => ruleName(id));
    const broken = await findBrokenRules(scope, 'default', names);
    return broken ?? ok(`${counted(names.length, 'rule')} are enabled.`);
  }
  const sending = ids.map((id) => ruleName(id, 'forward'));
  const receiving = ids.map((id) => ruleName(id, 'forwarded'));
  const broken =
    (await findBrokenRules(scope, 'default', sending)) ??
    (await findBrokenRules(deployment, FORWARDED_BUS, receiving));
  return broken ?? ok(`${counted(ids.length, 'rule')} forward to ${deployment.region}.`);
}

/** The hub's half of the way that a member's events take. */
export async function checkMemberEvents({ config, deployment }: Service): Promise<Diagnosis> {
  const names = Object.keys(regionalRules(config)).map((id) => ruleName(id, 'forwarded'));
  const broken = await findBrokenRules(deployment, FORWARDED_BUS, names);
  return (
    broken ?? ok(`${counted(names.length, 'rule')} take the members' events from the bus ${FORWARDED_BUS}.`)
  );
}

/** Whether `notify.eventBus` exists. EventBridge accepts and drops events for a missing bus, so no delivery fails. */
export async function checkEventBus(scope: Scope, Name: string): Promise<Diagnosis> {
  try {
    await eventBridge(scope).send(new DescribeEventBusCommand({ Name }));
    return ok(`The bus ${Name} exists.`);
  } catch (error) {
    if (errorName(error) !== 'ResourceNotFoundException') throw error;
    return failed(
      `There is no bus ${Name} in ${scope.region}.`,
      'Create it, or correct notify.eventBus and deploy.',
    );
  }
}
