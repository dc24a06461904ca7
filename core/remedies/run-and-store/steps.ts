import type { RemedySteps } from '../interface.ts';
import { steps as run } from '../run/steps.ts';

export const steps: RemedySteps = { ...run, leavesPendingStore: true };
