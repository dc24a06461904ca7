import { FORWARDER_STACK, HOME_STACK } from '../../core/model/deployment.ts';
import type { Scope } from '../../core/model/scope.ts';
import { isSameScope } from '../../core/model/scope.ts';
import type { Service } from '../../core/store/service.ts';
import { describeStack } from '../deploy/stack.ts';
import { consoleLink, type Diagnosis, failed, ok, REDEPLOY_FIX, warning } from './result.ts';

export async function checkStack({ deployment }: Service, scope: Scope): Promise<Diagnosis> {
  const name = isSameScope(scope, deployment) ? (deployment.stack ?? HOME_STACK) : FORWARDER_STACK;
  const status = (await describeStack(scope, name))?.StackStatus;
  if (!status) return failed(`There is no stack ${name}.`, REDEPLOY_FIX);
  const message = `${name} is ${status}.`;
  if (/^(CREATE|UPDATE|IMPORT)_COMPLETE$/.test(status)) return ok(message);
  if (status.endsWith('_IN_PROGRESS')) return warning(message, 'Wait for it to finish.');
  const link = consoleLink(scope, 'cloudformation', `#/stacks?filteringText=${name}`);
  return failed(message, "Fix the cause that the stack's first failed event names, then deploy again.", link);
}
