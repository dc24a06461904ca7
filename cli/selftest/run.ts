import type { Scope } from '../../core/model/scope.ts';
import type { Service } from '../../core/store/service.ts';
import type { LaunchSettings } from './launch-settings.ts';
import type { SelftestOptions } from './options.ts';
import type { RecordKeeper } from './record.ts';
import type { Waiter } from './wait.ts';

/** All that removing a run's resources needs. */
export interface Workspace extends Waiter, RecordKeeper {
  /** Where the instances are. */
  scope: Scope;
  /** The name of each resource. */
  name: string;
}

/** One run of the selftest. */
export interface Run extends Workspace {
  /** Read again before each assumption, since a deploy may come in between. */
  service: Service;
  callerArn: string;
  startedAt: number;
  options: SelftestOptions;
  launch: LaunchSettings;
}

export const mayRemedy = ({ service }: Pick<Run, 'service'>): boolean => service.config.mode === 'remediate';

/** Keeps an assumption from being tried. Its message is printed in JSON too, so it names nothing of the user's. */
export class Obstacle extends Error {
  override name = 'Obstacle';
}
