import { EC2Client } from '@aws-sdk/client-ec2';
import { perScope } from './clients.ts';

export const ec2 = perScope((options) => new EC2Client(options));
