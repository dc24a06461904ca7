import type { RemedySteps } from '../interface.ts';
import { conclude, done } from '../job.ts';

export const steps: RemedySteps = {
  begin: (context, job) => conclude(context, job, done('The user data is to be written when it is stopped.')),
  phases: {},
  leavesPendingStore: true,
};
