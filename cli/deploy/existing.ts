import { GetParametersCommand } from '@aws-sdk/client-ssm';
import { noop } from 'es-toolkit';
import { ssm } from '../../core/aws/ssm.ts';
import type { Config } from '../../core/model/config.ts';
import { DEPLOYMENT_PARAMETER, HOME_STACK } from '../../core/model/deployment.ts';
import { UserError } from '../../core/model/errors.ts';
import { hasEnded, isRemedy } from '../../core/model/remedy.ts';
import type { Scope } from '../../core/model/scope.ts';
import { readApprovals } from '../../core/store/approvals.ts';
import { listOwedStarts } from '../../core/store/owed-starts.ts';
import { connect, type Service } from '../../core/store/service.ts';
import { unreadableRecords } from '../../core/store/table.ts';
import { type AwsOptions, chosenRegion } from '../support/connect.ts';

/** The config's `homeRegion`, or else the Region of `--region` or the environment. */
export async function homeRegion({ homeRegion }: Config, options: AwsOptions): Promise<string> {
  if (homeRegion && options.region === undefined) return homeRegion;
  const chosen = await chosenRegion(options);
  if (homeRegion && chosen !== homeRegion) {
    throw new UserError(
      `--region is ${chosen}, but the config's homeRegion is ${homeRegion}. Drop the flag.`,
    );
  }
  return chosen;
}

export async function hasParameter(scope: Scope, name: string): Promise<boolean> {
  const { Parameters = [] } = await ssm(scope).send(new GetParametersCommand({ Names: [name] }));
  return Parameters.length > 0;
}

/** The deployment whose home is this Region, if there is one. */
export async function findDeployment(scope: Scope): Promise<Service | undefined> {
  if (!(await hasParameter(scope, DEPLOYMENT_PARAMETER))) return undefined;
  return connect(scope, { info: noop, warn: noop, error: noop });
}

/** Throws if the deployment is a construct in the user's own CDK app, whose stack the CLI must not change. */
export function refuseForeignStack({ deployment: { stack = HOME_STACK } }: Service): void {
  if (stack === HOME_STACK) return;
  throw new UserError(
    `This deployment is part of the stack ${stack}. Change it through the CDK app that made it.`,
  );
}

/**
 * Throws while a remedy is under way. Removing the functions or their rights then could leave an instance stopped,
 * with nobody told. `change` completes the sentence "Cannot …".
 */
export async function refuseDuringRemedy({ table }: Service, change: string): Promise<void> {
  const active = (await readApprovals(table)).filter(
    (approval) => isRemedy(approval.action) && !hasEnded(approval),
  );
  if (active.length > 0) {
    const lines = active.map(
      ({ id, action, state }) => `  userdata-drift cancel ${id}   # ${action}, ${state}`,
    );
    throw new UserError(
      `Cannot ${change} during a remedy. Wait for it to end, or cancel it:\n${lines.join('\n')}`,
    );
  }
  const owed = (await listOwedStarts(table)).map(({ instanceId, region }) => `${instanceId} (${region})`);
  if (owed.length > 0) {
    throw new UserError(
      `Cannot ${change} yet: a remedy stopped ${owed.join(', ')}. Start each of those, then wait for a sweep.`,
    );
  }
  // Both lists leave out what cannot be read, and that could be a remedy under way.
  const [unreadable] = unreadableRecords(table);
  if (unreadable)
    throw new UserError(`Cannot ${change}, as a remedy may be under way. ${unreadable.message}`);
}
