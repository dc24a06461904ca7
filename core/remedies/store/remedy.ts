import { whyMayNotStop } from '../fit.ts';
import type { RemedyDefinition } from '../interface.ts';
import { desiredFailed, needsStore, subjectTrack } from '../needs.ts';

export const remedy: RemedyDefinition = {
  label: 'Store at next stop',
  cost: 'Nothing runs or restarts. The user data is rewritten at the next stop that lasts 10 minutes.',
  allowLevel: 'run',
  actsOn: 'instance',
  disruptive: false,
  hasCanary: false,
  helps: needsStore,
  obstacle: (row) =>
    whyMayNotStop(row) ??
    (desiredFailed(subjectTrack(row)) ? 'This version failed when it ran, so it is not stored.' : undefined),
  preference: () => 20,
};
