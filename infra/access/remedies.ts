import type { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { levelsAllowing, TAGS } from '../../core/model/tags.ts';
import type { RightsContext } from '../../core/remedies/interface.ts';
import { rights as refreshRights } from '../../core/remedies/refresh/rights.ts';
import { rights as restartRights } from '../../core/remedies/restart/rights.ts';
import { rights as runRights } from '../../core/remedies/run/rights.ts';
import { rights as storeRights } from '../../core/remedies/store/rights.ts';
import { physicalName } from '../resources/function.ts';
import type { Resources, Settings } from '../settings.ts';
import { APPROVALS, REMEDIES } from './findings.ts';
import { allow, inWatchedRegions, objects, partitions } from './statements.ts';

const REMEDY_RIGHTS = [runRights, storeRights, restartRights, refreshRights];

/** Any version of the function, and its executions. Built from the name, as a reference would be circular. */
export function remediateVersions({ stack }: Settings): string[] {
  return [`${stack.formatArn({ service: 'lambda', resource: 'function' })}:${physicalName('remediate')}:*`];
}

export function recordApprovals(resources: Resources): PolicyStatement[] {
  const keys = [...APPROVALS, ...REMEDIES];
  return [...partitions(resources, 'write', keys), ...partitions(resources, 'delete', keys)];
}

/** Everything that changes an instance. Only the remediator's role has it, and never a right to tag what exists. */
export function changeInstances(resources: Resources): PolicyStatement[] {
  const { config, stack, regions } = resources;
  const context: RightsContext = {
    config,
    arns: (service, resource, account) =>
      regions.map((region) => stack.formatArn({ service, region, account, resource })),
    inWatchedRegions: (service, named) => ({
      resources: named.map((each) => stack.formatArn({ service, region: '*', ...each })),
      conditions: inWatchedRegions(resources),
    }),
    tagged: (key, level) => ({ StringEquals: { [`${key}/${TAGS.allow}`]: levelsAllowing(level) } }),
  };
  const grants = REMEDY_RIGHTS.flatMap((rights) => rights(context));
  return [
    ...grants.flatMap((grant) => allow(grant.actions, grant.resources, grant.conditions)),
    ...objects(resources, ['PutObject', 'GetObject', 'DeleteObject', 'DeleteObjectVersion'], 'runs'),
  ];
}
