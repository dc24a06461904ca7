import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { perScope } from '../../core/aws/clients.ts';
import { FORWARDER_STACK, HOME_STACK } from '../../core/model/deployment.ts';
import { errorName } from '../../core/model/errors.ts';
import type { Scope } from '../../core/model/scope.ts';
import { isSameScope } from '../../core/model/scope.ts';
import type { Service } from '../../core/store/service.ts';
import { consoleLink, failed, ok, REDEPLOY, type Verdict, warning } from './result.ts';

const cloudFormation = perScope((options) => new CloudFormationClient(options));

async function statusOf(scope: Scope, StackName: string): Promise<string | undefined> {
  try {
    const { Stacks } = await cloudFormation(scope).send(new DescribeStacksCommand({ StackName }));
    return Stacks?.[0]?.StackStatus;
  } catch (error) {
    // CloudFormation has no error of its own for a stack that does not exist.
    if (errorName(error) === 'ValidationError') return undefined;
    throw error;
  }
}

export async function checkStack({ deployment }: Service, scope: Scope): Promise<Verdict> {
  const name = isSameScope(scope, deployment) ? (deployment.stack ?? HOME_STACK) : FORWARDER_STACK;
  const status = await statusOf(scope, name);
  if (!status) return failed(`There is no stack ${name}.`, REDEPLOY);
  const message = `${name} is ${status}.`;
  if (/^(CREATE|UPDATE|IMPORT)_COMPLETE$/.test(status)) return ok(message);
  if (status.endsWith('_IN_PROGRESS')) return warning(message, 'Wait for it to finish.');
  const link = consoleLink(scope, 'cloudformation', `#/stacks?filteringText=${name}`);
  return failed(message, "Fix the cause that the stack's first failed event names, then deploy again.", link);
}
