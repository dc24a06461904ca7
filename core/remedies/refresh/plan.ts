import type { AutoScalingGroup, StartInstanceRefreshCommandInput } from '@aws-sdk/client-auto-scaling';
import { clamp } from 'es-toolkit';
import { describeGroup, replaceableMembers } from '../../aws/groups.ts';
import { atVersion, launchedVersion, readLaunchVersion, templateOf } from '../../aws/refreshes.ts';
import { accountOf } from '../../model/accounts.ts';
import { IMAGE_ID } from '../../model/image.ts';
import type { Instance } from '../../model/instance.ts';
import type { Job } from '../../model/job.ts';
import { counted } from '../../model/plural.ts';
import type { Target } from '../../model/remedy.ts';
import type { Scope } from '../../model/scope.ts';
import { isSameScope, scopeOf } from '../../model/scope.ts';
import { allows } from '../../model/tags.ts';
import { isHub, type Service } from '../../store/service.ts';
import { alarmOf } from '../alarm-of.ts';
import { tagAdvice } from '../fit.ts';
import type { Proposal, Refusal } from '../interface.ts';
import type { GroupGoal } from '../targets.ts';
import { planCanary } from './canary-plan.ts';
import { remedy } from './remedy.ts';
import { changeWarnings } from './template-changes.ts';

export interface RefreshPlan extends Proposal {
  input: StartInstanceRefreshCommandInput;
  /** `$Latest` or `$Default`, if the refresh overwrites that and it is to be put back. */
  alias: string | undefined;
  /** The version that the group launches now. If that is the approved one, a refresh need not name it. */
  launches: string;
  /** What the job needs in order to watch the refresh. */
  watch: Pick<NonNullable<Job['refresh']>, 'imageSetting' | 'canRollBack' | 'boots'>;
}

function groupObstacle(group: AutoScalingGroup, goal: GroupGoal): string | undefined {
  const tags = Object.fromEntries((group.Tags ?? []).map(({ Key = '', Value = '' }) => [Key, Value]));
  if (!allows(tags, remedy.allowLevel)) return tagAdvice('Auto Scaling group', remedy.allowLevel);
  const overrides = group.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];
  if (overrides.some((override) => override.LaunchTemplateSpecification)) {
    return 'The group uses several launch templates, so no one version can be approved for it.';
  }
  if (templateOf(group)?.LaunchTemplateId !== goal.templateId)
    return 'The group uses another launch template.';
  return undefined;
}

function rollbackNote(why: string | undefined, current: string, goal: GroupGoal): string {
  if (why) return `AWS cannot roll this refresh back, because ${why}.`;
  if (current !== goal.version) return `If it fails, AWS rolls the group back to version ${current}.`;
  return `A rollback returns to the group's own setting, which is version ${current} too. To go back, change that.`;
}

/** A new member counts as healthy once its warm-up is over. With none, that is before its user data has run. */
function warmupSeconds(
  { DefaultInstanceWarmup, HealthCheckGracePeriod }: AutoScalingGroup,
  bakeMinutes: number,
): number {
  const least = clamp(Math.ceil(bakeMinutes * 60), 60, 300);
  return Math.max(DefaultInstanceWarmup ?? HealthCheckGracePeriod ?? 0, least);
}

/** Why the refresh cannot name its template version, and so must run on the group's own setting. */
function whyUnnamed(service: Service, scope: Scope, image: string | undefined): string | undefined {
  if (image?.startsWith('resolve:ssm:')) return 'the AMI comes from a parameter';
  const { id } = accountOf(service.accounts, scope);
  const roles = service.config.refreshRoles.filter((arn) => !isHub(service) || arn.includes(`::${id}:`));
  return roles.length === 0 ? "the group's instance role is not listed in refreshRoles" : undefined;
}

function preferences(service: Service, scope: Scope, group: AutoScalingGroup, AutoRollback: boolean) {
  const size = group.Instances?.length ?? 0;
  const { alarms, bakeMinutes, waveSize } = service.config.rollout;
  const Alarms = alarms
    .map((alarm) => alarmOf(service, alarm))
    .flatMap((alarm) => (isSameScope(alarm, scope) ? [alarm.name] : []));
  return {
    InstanceWarmup: warmupSeconds(group, bakeMinutes),
    MinHealthyPercentage: 100,
    MaxHealthyPercentage: 100 + clamp(Math.floor((100 * waveSize) / Math.max(size, 1)), 1, 25),
    // Matching looks at the template version only, and would keep a member whose user data was edited.
    SkipMatching: false,
    ScaleInProtectedInstances: 'Ignore' as const,
    StandbyInstances: 'Ignore' as const,
    AutoRollback,
    AlarmSpecification: Alarms.length > 0 ? { Alarms } : undefined,
  };
}

/** The instance refresh that would bring a member's group to one numbered template version, or why there is none. */
export async function planRefresh(
  service: Service,
  member: Instance,
  goal: GroupGoal & Pick<Target, 'image'>,
): Promise<RefreshPlan | Refusal> {
  const scope = scopeOf(member);
  const group = await describeGroup(scope, goal.name);
  if (!group) return { refusal: 'The Auto Scaling group no longer exists.' };
  const refusal = groupObstacle(group, goal);
  if (refusal) return { refusal };
  const data = (await readLaunchVersion(scope, goal.templateId, goal.version))?.LaunchTemplateData;
  if (!data) return { refusal: `Version ${goal.version} of the launch template no longer exists.` };

  const setting = templateOf(group)?.Version ?? '$Default';
  const current = await launchedVersion(scope, group);
  const follows = setting.startsWith('$');
  const launchesIt = current === goal.version;
  const unnamed = whyUnnamed(service, scope, data.ImageId);
  if (unnamed && !launchesIt) {
    return {
      refusal: `The group launches version ${current}, and a refresh cannot name version ${goal.version} because ${unnamed}. Set the group to that version first.`,
    };
  }
  const noRollback = follows ? `the group follows ${setting}` : unnamed;
  const alias = follows && launchesIt && !unnamed ? setting : undefined;
  const members = replaceableMembers(group);
  const kept = (group.Instances ?? []).filter(
    ({ ProtectedFromScaleIn, LifecycleState }) => ProtectedFromScaleIn || LifecycleState === 'Standby',
  );
  const canary = await planCanary(service.config, { member, group, size: members.length }, data);
  const Preferences = {
    ...preferences(service, scope, group, noRollback === undefined),
    ...canary.checkpoint,
  };
  const overridesImage = group.MixedInstancesPolicy?.LaunchTemplate?.Overrides?.some(
    ({ ImageId }) => ImageId,
  );
  const image = overridesImage ? "each instance type's own image" : (goal.image ?? data.ImageId);
  const isUnresolved = goal.image === undefined && !IMAGE_ID.test(data.ImageId ?? '');

  const steps = [
    `Replace every member of ${goal.name} with template version ${goal.version} on ${image}, new before old`,
    canary.step,
    alias && `Set the group back to ${alias}`,
  ];
  const warnings = [
    `This replaces the whole of ${goal.name} (${counted(members.length, 'instance')}), including members that are in sync.`,
    canary.warning,
    isUnresolved &&
      'The image parameter cannot be read, so new members get whatever it names at their launch.',
    ...(await changeWarnings(scope, group, goal, data)),
    kept.length > 0 && `Members that are protected from scale in or on standby (${kept.length}) are kept.`,
    !launchesIt && `The group is left set to version ${goal.version}, in place of ${setting}.`,
    rollbackNote(noRollback, current, goal),
  ];
  return {
    input: {
      AutoScalingGroupName: goal.name,
      DesiredConfiguration: unnamed ? undefined : atVersion(group, goal.version),
      Preferences,
    },
    alias,
    launches: current,
    watch: {
      imageSetting: overridesImage ? undefined : data.ImageId,
      // A rollback to the same version would only replace a failed member with another.
      canRollBack: noRollback === undefined && !launchesIt,
      boots: {
        mustSucceed: canary.mustSucceed,
        kept: kept.map(({ InstanceId = '' }) => InstanceId),
        booting: [],
        succeeded: [],
      },
    },
    replaces: { instanceIds: members, image: goal.image ?? data.ImageId },
    steps: steps.filter((step) => typeof step === 'string'),
    warnings: warnings.filter((warning) => typeof warning === 'string'),
  };
}
