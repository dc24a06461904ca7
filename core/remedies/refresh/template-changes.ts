import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import { isEqual, union, uniq } from 'es-toolkit';
import { readLaunchVersion } from '../../aws/refreshes.ts';
import type { Scope } from '../../model/scope.ts';
import type { GroupGoal } from '../targets.ts';

const NAMED_SETTINGS: Record<string, string> = { ImageId: 'AMI', InstanceType: 'instance type' };

/** What differs between two template versions, besides the user data. */
function otherChanges(from: ResponseLaunchTemplateData, to: ResponseLaunchTemplateData): string[] {
  const [before, after]: Record<string, unknown>[] = [{ ...from }, { ...to }];
  return union(Object.keys(from), Object.keys(to))
    .filter((key) => key !== 'UserData' && !isEqual(before?.[key], after?.[key]))
    .map((key) => {
      const name = NAMED_SETTINGS[key];
      return name ? `${name} (${before?.[key] ?? 'none'} to ${after?.[key] ?? 'none'})` : key;
    });
}

/** What the members get from the goal's version besides its user data, for each version that they came from. */
export async function changeWarnings(
  scope: Scope,
  group: AutoScalingGroup,
  goal: GroupGoal,
  to: ResponseLaunchTemplateData,
): Promise<string[]> {
  const origins = (group.Instances ?? []).map(({ LaunchTemplate: from }) =>
    from?.LaunchTemplateId === goal.templateId ? from.Version : undefined,
  );
  const warnings: string[] = [];
  for (const version of uniq(origins).filter((origin) => origin !== goal.version)) {
    const from = version && (await readLaunchVersion(scope, goal.templateId, version))?.LaunchTemplateData;
    const changes = from ? otherChanges(from, to) : [];
    if (!from) warnings.push('Some members come from other or deleted launch settings, so more may change.');
    if (changes.length > 0) {
      warnings.push(
        `From template version ${version} to ${goal.version}, these change too: ${changes.join(', ')}.`,
      );
    }
  }
  return uniq(warnings);
}
