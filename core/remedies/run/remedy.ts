import { whyNotRunning } from '../fit.ts';
import type { RemedyDefinition } from '../interface.ts';
import { needsRun } from '../needs.ts';

export const remedy: RemedyDefinition = {
  label: 'Run now',
  cost: 'First-boot code runs again as root on a live machine. The stored user data stays as it is.',
  allowLevel: 'run',
  actsOn: 'instance',
  disruptive: false,
  hasCanary: true,
  helps: needsRun,
  obstacle: whyNotRunning,
  preference: () => 30,
  leftUndone: ({ sentAt, runResult }) =>
    sentAt && !runResult ? 'A script was sent to it, and its outcome will not be recorded.' : undefined,
};
