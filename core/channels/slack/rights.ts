import { uniq } from 'es-toolkit';
import { needsAttention } from '../../approvals/progress.ts';
import { type AlertConfig, isUserGroup, rightsOf } from '../../model/config/alerts.ts';
import { type Action, type Approval, isRemedy } from '../../model/remedy.ts';

/** What is being decided. `null` is an instance of no team. */
export interface Question {
  action: Action;
  critical?: boolean | undefined;
  teams: (string | null)[];
}

/** A person must be on every one of these lists. Accepting a critical finding is a security decision. */
export function approverLists(config: AlertConfig, { action, critical, teams }: Question): string[][] {
  const { securityApprovers } = config.slack;
  if (critical && !isRemedy(action) && securityApprovers) return [securityApprovers];
  const owners = teams.length > 0 ? teams : [null];
  return owners.map((team) => rightsOf(config, team ?? undefined).approvers);
}

/** No approvers, no buttons. */
export function hasApprovers(config: AlertConfig, question: Question): boolean {
  return !config.slack.webhook && approverLists(config, question).every((list) => list.length > 0);
}

export async function isOnList(
  userId: string,
  list: string[],
  membersOf: (userGroupId: string) => Promise<string[]>,
): Promise<boolean> {
  if (list.includes(userId)) return true;
  const lookups = await Promise.allSettled(list.filter(isUserGroup).map(membersOf));
  if (lookups.some((lookup) => lookup.status === 'fulfilled' && lookup.value.includes(userId))) return true;
  const failure = lookups.find((lookup) => lookup.status === 'rejected');
  if (failure) throw failure.reason;
  return false;
}

/** Who to notify of something urgent. */
export function mentionsFor(config: AlertConfig, { critical, teams }: Omit<Question, 'action'>): string[] {
  const { slack } = config;
  const ids = teams.flatMap((name) => {
    const chosen = config.teams.find((team) => team.name === name)?.mention ?? slack.mention;
    if (chosen) return chosen;
    const security = critical ? (slack.securityApprovers ?? []) : [];
    const deciders = [...security, ...rightsOf(config, name ?? undefined).approvers];
    return deciders.length > 0 ? deciders : ['here'];
  });
  return uniq(ids);
}

/** Only a critical finding's Accept waits for a second person, so only such an Accept has buttons of its own. */
export const questionOf = ({ action, teams }: Approval): Question => ({
  action,
  teams,
  critical: !isRemedy(action),
});

/** Who to notify of an approval: those on call if it failed, else those who can still approve or cancel it. */
export function approvalMentions(config: AlertConfig, approval: Approval): string[] {
  const deciders = uniq(approverLists(config, questionOf(approval)).flat());
  if (needsAttention(approval) || deciders.length === 0) return mentionsFor(config, approval);
  if (approval.state !== 'needs-second') return deciders;
  return deciders.filter((id) => !approval.approvers.some((approver) => approver.id === id));
}
