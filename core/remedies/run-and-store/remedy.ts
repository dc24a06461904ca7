import { whyMayNotStop } from '../fit.ts';
import type { RemedyDefinition } from '../interface.ts';
import { needsRun, needsStore } from '../needs.ts';
import { remedy as run } from '../run/remedy.ts';

export const remedy: RemedyDefinition = {
  ...run,
  label: 'Run now, store at next stop',
  cost: 'First-boot code runs again as root on a live machine. No restart: the user data is rewritten at the next stop that lasts 10 minutes.',
  combinesOthers: true,
  helps: (row) => needsRun(row) && needsStore(row),
  obstacle: (row) => whyMayNotStop(row) ?? run.obstacle(row),
  preference: () => 40,
};
