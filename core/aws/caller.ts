import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import * as z from 'zod';
import type { Scope } from '../model/scope.ts';
import { perScope } from './clients.ts';

const sts = perScope((options) => new STSClient(options));

export async function readCaller(scope: Scope): Promise<{ accountId: string; arn: string }> {
  const identity = await sts(scope).send(new GetCallerIdentityCommand());
  const { Account, Arn } = z.object({ Account: z.string(), Arn: z.string() }).parse(identity);
  return { accountId: Account, arn: Arn };
}
