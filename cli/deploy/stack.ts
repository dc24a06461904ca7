import { CloudFormationClient, DescribeStacksCommand, type Stack } from '@aws-sdk/client-cloudformation';
import { perScope } from '../../core/aws/clients.ts';
import { isDenied } from '../../core/aws/failures.ts';
import { errorName, UserError } from '../../core/model/errors.ts';
import type { Scope } from '../../core/model/scope.ts';

const cloudFormation = perScope((options) => new CloudFormationClient(options));

/** Undefined if there is no such stack. */
export async function describeStack(scope: Scope, StackName: string): Promise<Stack | undefined> {
  try {
    const { Stacks } = await cloudFormation(scope).send(new DescribeStacksCommand({ StackName }));
    return Stacks?.[0];
  } catch (error) {
    // CloudFormation has no error of its own for a stack that does not exist.
    if (errorName(error) === 'ValidationError') return undefined;
    throw error;
  }
}

/** The CDK toolkit works through CDK's own roles, so a caller who may not describe stacks can still deploy. */
const describeIfAllowed = (scope: Scope, name: string) =>
  describeStack(scope, name).catch((error: unknown) => {
    if (!isDenied(error)) throw error;
    return undefined;
  });

/** The CDK toolkit uses a stack's id and status without checking that the reply holds them. */
export async function requireUsableStack(scope: Scope, name: string): Promise<void> {
  const stack = await describeIfAllowed(scope, name);
  if (!stack || (stack.StackId && stack.StackStatus)) return;
  throw new UserError(
    `CloudFormation's reply about the stack ${name} in ${scope.region} has no ${stack.StackId ? 'status' : 'id'}, ` +
      'so the stack was left as it is. Check that AWS_ENDPOINT_URL does not point at an emulator: ' +
      'the sandbox can neither deploy nor delete stacks.',
  );
}

/** The CDK toolkit reports success when it cannot find a stack by its id, so this looks for it by name. */
export async function requireStackGone(scope: Scope, name: string): Promise<void> {
  const status = (await describeIfAllowed(scope, name))?.StackStatus;
  if (status === undefined || status === 'DELETE_COMPLETE') return;
  throw new UserError(
    `The stack ${name} in ${scope.region} was not deleted: it is ${status}. Read its events in CloudFormation, then try again.`,
  );
}
