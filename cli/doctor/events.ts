import { DescribeEventBusCommand, EventBridgeClient, ListRulesCommand } from '@aws-sdk/client-eventbridge';
import { difference } from 'es-toolkit';
import { perScope } from '../../core/aws/clients.ts';
import { FORWARDED_BUS } from '../../core/model/deployment.ts';
import { errorName } from '../../core/model/errors.ts';
import { counted } from '../../core/model/plural.ts';
import type { Scope } from '../../core/model/scope.ts';
import { isSameScope } from '../../core/model/scope.ts';
import type { Service } from '../../core/store/service.ts';
import { RULE_PREFIX, ruleName } from '../../infra/events/names.ts';
import { regionalHints } from '../../infra/events/patterns.ts';
import { consoleLink, examples, failed, ok, REDEPLOY, type Verdict } from './result.ts';

const eventBridge = perScope((options) => new EventBridgeClient(options));

/** Fails if one of these rules is missing from the bus, or disabled. */
async function findFault(scope: Scope, bus: string, names: string[]): Promise<Verdict | undefined> {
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
    // CloudFormation does not notice what was deleted behind its back.
    const fix = `${REDEPLOY} If someone deleted them, see "A resource was deleted" in docs/runbook.md.`;
    return failed(`Missing from the bus ${bus} in ${scope.region}: ${examples(missing)}.`, fix, link);
  }
  const disabled = names.filter((name) =>
    Rules.some(({ Name, State }) => Name === name && State === 'DISABLED'),
  );
  if (disabled.length === 0) return undefined;
  return failed(
    `Disabled on the bus ${bus} in ${scope.region}: ${examples(disabled)}.`,
    'Enable each rule.',
    link,
  );
}

/** The rules that bring this Region's events to the queue. From another Region, there are two legs. */
export async function checkEvents({ config, deployment }: Service, scope: Scope): Promise<Verdict> {
  const ids = Object.keys(regionalHints(config));
  if (isSameScope(scope, deployment)) {
    const names = [...ids, 'Published', 'Sweep'].map((id) => ruleName(id));
    const fault = await findFault(scope, 'default', names);
    return fault ?? ok(`${counted(names.length, 'rule')} are enabled.`);
  }
  const sending = ids.map((id) => ruleName(id, 'forward'));
  const receiving = ids.map((id) => ruleName(id, 'forwarded'));
  const fault =
    (await findFault(scope, 'default', sending)) ?? (await findFault(deployment, FORWARDED_BUS, receiving));
  return fault ?? ok(`${counted(ids.length, 'rule')} forward to ${deployment.region}.`);
}

/** No delivery would show a mistyped name: EventBridge can take an event for a missing bus, and drop it. */
export async function checkEventBus(scope: Scope, Name: string): Promise<Verdict> {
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
