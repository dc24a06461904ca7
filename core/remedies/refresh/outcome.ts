import { difference } from 'es-toolkit';
import { describeGroup } from '../../aws/groups.ts';
import { launchedVersion } from '../../aws/refreshes.ts';
import type { Job } from '../../model/job.ts';
import { counted } from '../../model/plural.ts';
import { goalOf } from '../targets.ts';

const IDS_NAMED = 3;

/** What a refresh that did not go to plan has left behind: what was replaced, and what the group launches now. */
export async function describeAftermath(job: Job, { bootFailed = false } = {}): Promise<string> {
  const goal = goalOf(job);
  const group = await describeGroup(job.target, goal.name);
  if (!group) return 'The group no longer exists.';
  const members = job.refresh?.members ?? job.target.group?.members ?? [];
  const staying = (group.Instances ?? []).filter(
    ({ LifecycleState }) => !LifecycleState?.startsWith('Terminat'),
  );
  const gone = difference(
    members,
    staying.map(({ InstanceId = '' }) => InstanceId),
  );
  const named = gone.length > 0 && gone.length <= IDS_NAMED ? ` (${gone.join(', ')})` : '';
  const launches = await launchedVersion(job.target, group);
  const danger = bootFailed && launches === goal.version ? ', the one that it was stopped for' : '';
  return `Replaced: ${gone.length} of ${counted(members.length, 'member')}${named}. The group now launches template version ${launches}${danger}.`;
}
