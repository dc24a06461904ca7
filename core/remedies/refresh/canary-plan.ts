import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import { compact } from 'es-toolkit';
import { includesXen } from '../../aws/instance-types.ts';
import { bootDeadline } from '../../model/config/detection.ts';
import type { Config } from '../../model/config.ts';
import type { Instance } from '../../model/instance.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import { decode } from '../../userdata/decode.ts';
import type { Format, UserData } from '../../userdata/types.ts';

/** Time to notice a missed deadline and stop the refresh, before the checkpoint lapses. */
const TIME_TO_STOP = 2 * MINUTE;

/** These agents write nothing to the console when they succeed. */
const SILENT_AGENTS: Partial<Record<Format, string>> = { bottlerocket: 'Bottlerocket', ignition: 'Ignition' };

/** How a refresh will try its first new member, as the approver is told beforehand. */
export interface CanaryPlan {
  /** Without a boot that is seen to succeed, the refresh is stopped. One that is seen to fail stops it in any case. */
  mustSucceed: boolean;
  checkpoint?: { CheckpointPercentages: number[]; CheckpointDelay: number };
  step?: string;
  warning?: string;
}

async function whyUnreadable(
  member: Instance,
  group: AutoScalingGroup,
  { InstanceType }: ResponseLaunchTemplateData,
  format: Format,
): Promise<string | undefined> {
  const agent = member.platform === 'windows' ? 'EC2Launch' : SILENT_AGENTS[format];
  if (agent) return `${agent} reports no success on the console`;
  const overrides = compact(
    (group.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? []).map((each) => each.InstanceType),
  );
  const types = overrides.length > 0 ? overrides : compact([InstanceType]);
  return (await includesXen(member, types)) ? 'only Nitro instance types have a live console' : undefined;
}

/** A boot that may end unseen is still held to succeed, since most consoles show systemd's word that it has ended. */
function whyEndMayNotShow(userData: UserData): string | undefined {
  return userData.parts.some(({ text }) => /^final[-_]message *:/m.test(text))
    ? "The user data's final_message replaces cloud-init's last line. If the canary's boot cannot be read without it, the refresh is stopped."
    : undefined;
}

/** `member` is any of the group's members, and `size` is how many would be replaced. */
export async function planCanary(
  config: Config,
  { member, group, size }: { member: Instance; group: AutoScalingGroup; size: number },
  data: ResponseLaunchTemplateData,
): Promise<CanaryPlan> {
  const { bakeMinutes } = config.rollout;
  if (bakeMinutes === 0) {
    const warning = 'There is no canary, because rollout.bakeMinutes is 0. The refresh waits for no boot.';
    return { mustSucceed: false, warning };
  }
  const userData = await decode(Buffer.from(data.UserData ?? '', 'base64'));
  const unreadable = await whyUnreadable(member, group, data, userData.format);
  const mustSucceed = unreadable === undefined;
  if (size <= 1) {
    const warning = [
      'There is no canary, because only one member is replaced. It may be gone before the new one has booted.',
      unreadable && `The new one's boot cannot be read, because ${unreadable}.`,
    ];
    return { mustSucceed, warning: compact(warning).join(' ') };
  }
  const wait = Math.max(bakeMinutes * MINUTE, bootDeadline(config) + TIME_TO_STOP);
  const unless = mustSucceed ? 'unless its boot succeeds' : 'if its boot is seen to fail';
  return {
    mustSucceed,
    checkpoint: {
      CheckpointPercentages: [Math.max(1, Math.floor(100 / size)), 100],
      CheckpointDelay: Math.ceil(wait / SECOND),
    },
    step: `Wait ${Math.ceil(wait / MINUTE)} min after the first replacement, and stop ${unless}`,
    warning: unreadable
      ? `The canary's boot cannot be read, because ${unreadable}. The refresh goes on unless a failure shows.`
      : whyEndMayNotShow(userData),
  };
}
