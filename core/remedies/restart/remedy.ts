import { whyMayNotStop, whyNotRunning } from '../fit.ts';
import type { RemedyDefinition } from '../interface.ts';
import { needsStore } from '../needs.ts';
import { remedy as run } from '../run/remedy.ts';

const WHILE_DOWN = ['stopping', 'writing', 'starting'];

export const remedy: RemedyDefinition = {
  label: 'Restart',
  cost: 'Downtime: the instance is stopped, rewritten and started, and the desired version runs as root if it has not yet.',
  allowLevel: 'restart',
  actsOn: 'instance',
  disruptive: true,
  hasCanary: true,
  helps: needsStore,
  obstacle: (row) => whyMayNotStop(row) ?? whyNotRunning(row),
  // A critical edit executes at the next reboot, which is not a stop, so a pending store would come too late.
  preference: (rows) =>
    rows.some(({ assessment, instance }) => assessment.critical && instance.state === 'running') ? 50 : 10,
  leftUndone: (job) =>
    WHILE_DOWN.includes(job.phase) ? 'It may be left stopped. Start it by hand.' : run.leftUndone?.(job),
};
