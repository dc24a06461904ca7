import {
  type AdvancedEventSelector,
  DescribeTrailsCommand,
  GetEventSelectorsCommand,
  GetTrailStatusCommand,
  type Trail,
} from '@aws-sdk/client-cloudtrail';
import { cloudTrail } from '../../core/aws/cloudtrail.ts';
import type { Scope } from '../../core/model/scope.ts';
import { scopeKey } from '../../core/model/scope.ts';
import type { Service } from '../../core/store/service.ts';
import { readSweepState } from '../../core/store/sweeps.ts';
import { consoleLink, type Diagnosis, failed, ok, warning } from './result.ts';

function selectsWrites({ FieldSelectors = [] }: AdvancedEventSelector): boolean {
  const equals = (field: string) => FieldSelectors.find(({ Field }) => Field === field)?.Equals;
  return (
    equals('eventCategory')?.includes('Management') === true &&
    equals('readOnly')?.includes('false') !== false
  );
}

async function logsWrites({ TrailARN, HomeRegion }: Trail, scope: Scope): Promise<boolean> {
  const client = cloudTrail({ ...scope, region: HomeRegion ?? scope.region });
  const { IsLogging } = await client.send(new GetTrailStatusCommand({ Name: TrailARN }));
  if (!IsLogging) return false;
  const selectors = await client.send(new GetEventSelectorsCommand({ TrailName: TrailARN }));
  const { EventSelectors = [], AdvancedEventSelectors = [] } = selectors;
  // With no selectors, a trail logs all management events.
  if (EventSelectors.length + AdvancedEventSelectors.length === 0) return true;
  return (
    EventSelectors.some(
      (each) => each.IncludeManagementEvents !== false && each.ReadWriteType !== 'ReadOnly',
    ) || AdvancedEventSelectors.some(selectsWrites)
  );
}

/** Whether any trail logs this Region's write calls: its own, a multi-Region one or the organization's. */
export async function hasLoggingTrail(scope: Scope): Promise<boolean> {
  const { trailList = [] } = await cloudTrail(scope).send(
    new DescribeTrailsCommand({ includeShadowTrails: true }),
  );
  const outcomes = await Promise.allSettled(trailList.map((trail) => logsWrites(trail, scope)));
  if (outcomes.some((outcome) => outcome.status === 'fulfilled' && outcome.value)) return true;
  const unreadable = outcomes.find((outcome) => outcome.status === 'rejected');
  if (unreadable) throw unreadable.reason;
  return false;
}

export async function checkTrail({ table, config }: Service, scope: Scope): Promise<Diagnosis> {
  if (!(await hasLoggingTrail(scope))) {
    return failed(
      'No trail logs write calls, so some changes wait for the next sweep.',
      config.createTrail
        ? 'Start logging on the trail again.'
        : 'Start a trail, or set createTrail: true and deploy.',
      consoleLink(scope, 'cloudtrailv2', '#/trails'),
    );
  }
  const problem = (await readSweepState(table)).trails[scopeKey(scope)]?.problem;
  if (problem)
    return warning(problem, 'Check that no service control policy denies cloudtrail:LookupEvents.');
  return ok('A trail logs write calls.');
}
