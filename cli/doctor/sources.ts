import { GetBucketNotificationConfigurationCommand } from '@aws-sdk/client-s3';
import { groupBy, sortBy } from 'es-toolkit';
import { s3 } from '../../core/aws/s3.ts';
import { describeCoverage, describeUnfollowed, unfollowedSources } from '../../core/desired/unfollowed.ts';
import { BUCKET_PREFIXES } from '../../core/model/deployment.ts';
import { errorName } from '../../core/model/errors.ts';
import { isComparedWithCode } from '../../core/model/knowledge.ts';
import { counted, firstFew } from '../../core/model/plural.ts';
import type { Row } from '../../core/model/row.ts';
import type { Scope } from '../../core/model/scope.ts';
import { TAGS } from '../../core/model/tags.ts';
import type { Service } from '../../core/store/service.ts';
import { type Diagnosis, failed, ok, warning } from './result.ts';

const MAX_REASONS = 5;

function fixFor(affected: Row[]): string {
  const isUnreadMember = affected.every(
    ({ instance, knowledge }) => instance.account && knowledge.readProblem,
  );
  const fix = isUnreadMember
    ? "Check that the member has the current template, and that no service control policy denies the hub's role."
    : 'Publish what is missing, or list it under sources and deploy.';
  return `${fix} See "userdata-drift status --status unknown".`;
}

/** The read failures that the functions recorded. A read from here would test only the caller's rights. */
export function checkSourceAccess(rows: Row[]): Diagnosis[] {
  const unknown = rows.filter(({ assessment }) => assessment.status === 'unknown');
  if (unknown.length === 0) return [ok(`No read has failed, for ${counted(rows.length, 'instance')}.`)];
  const byReason = Object.entries(groupBy(unknown, ({ assessment }) => assessment.reason));
  return sortBy(byReason, [([, affected]) => -affected.length])
    .slice(0, MAX_REASONS)
    .map(([reason, affected]) =>
      failed(`${firstFew(affected.map(({ instance }) => instance.instanceId))}: ${reason}`, fixFor(affected)),
    );
}

/** How much of the fleet is compared with code, and what was published to no effect. A baseline alone is no fault. */
export async function checkCoverage({ deployment }: Service, rows: Row[]): Promise<Diagnosis[]> {
  const compared = rows.filter(({ knowledge }) => isComparedWithCode(knowledge)).length;
  const onBaseline = rows.some(
    ({ knowledge }) => knowledge.userData.desired?.kind === 'baseline' && !isComparedWithCode(knowledge),
  );
  const hint = onBaseline
    ? ' An instance with no source is only watched for changes: "userdata-drift publish --terraform DIR" gives it one.'
    : '';
  const coverage = ok(describeCoverage(compared, rows.length) + hint);
  const unfollowed = await unfollowedSources(deployment, rows);
  if (unfollowed.length === 0) return [coverage];
  const fix = `Tag the instances that should follow it with ${TAGS.desired}, and check regions, include and exclude in the config. If it is left over, delete it from s3://${deployment.bucket}/${BUCKET_PREFIXES.desired}.`;
  return [coverage, warning(describeUnfollowed(unfollowed), fix)];
}

export async function checkSourceBucket(scope: Scope, Bucket: string): Promise<Diagnosis> {
  try {
    const { EventBridgeConfiguration } = await s3(scope).send(
      new GetBucketNotificationConfigurationCommand({ Bucket }),
    );
    if (EventBridgeConfiguration) return ok(`The bucket ${Bucket} sends events.`);
    return warning(
      `The bucket ${Bucket} sends no events, so a new version waits for the next sweep.`,
      "Turn Amazon EventBridge on in the bucket's properties.",
    );
  } catch (error) {
    if (errorName(error) !== 'NoSuchBucket') throw error;
    return failed(`There is no bucket ${Bucket}.`, 'Correct sources.buckets, and deploy.');
  }
}
