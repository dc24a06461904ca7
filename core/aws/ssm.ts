import { SSMClient } from '@aws-sdk/client-ssm';
import { perScope } from './clients.ts';

export const ssm = perScope((options) => new SSMClient(options));
