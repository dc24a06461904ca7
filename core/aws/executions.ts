import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { errorName } from '../model/errors.ts';
import type { Work } from '../model/job.ts';
import type { Scope } from '../model/scope.ts';
import { perScope } from './clients.ts';

const lambda = perScope((options) => new LambdaClient(options));

/** Starts the durable function. A second start under the same name does nothing. */
export async function startExecution(scope: Scope, name: string, work: Work): Promise<void> {
  const FunctionName = process.env.REMEDIATE_FUNCTION_ARN;
  if (!FunctionName) throw new Error('REMEDIATE_FUNCTION_ARN is not set, so no remedy can start');
  try {
    await lambda(scope).send(
      new InvokeCommand({
        FunctionName,
        InvocationType: 'Event',
        DurableExecutionName: name,
        Payload: JSON.stringify(work),
      }),
    );
  } catch (error) {
    if (errorName(error) !== 'DurableExecutionAlreadyStartedException') throw error;
  }
}
