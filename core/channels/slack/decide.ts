import { uniq } from 'es-toolkit';
import { approve, cancelApproval, continueApproval, type Refused } from '../../approvals/approve.ts';
import { enqueue } from '../../aws/queue.ts';
import { type Approver, isRemedy } from '../../model/remedy.ts';
import { SECOND } from '../../model/time.ts';
import { readApproval } from '../../store/approvals.ts';
import { readManifest } from '../../store/manifests.ts';
import type { Service } from '../../store/service.ts';
import type { Click } from './click.ts';
import { slackClient, slackProblem } from './client.ts';
import { approverLists, isOnList, type Matter } from './rights.ts';
import { currentSecret, required } from './secret.ts';
import { mentionAll, prose } from './text.ts';

const LOOKUP_TIMEOUT = 1.2 * SECOND;

/** A button that was refused for one of these reasons should be replaced. */
const STALE: Refused['code'][] = ['expired', 'outdated'];

const CONFIRMATIONS = {
  'needs-second': 'Your approval is recorded. Nothing happens until a second approver gives theirs.',
  cancelled: 'Cancelled. Nothing further will be started; what is under way will finish.',
  continued: 'The rollout continues.',
};

/** What came of a click, for the log and for the person who made it. */
export interface Verdict {
  outcome: string;
  /** In mrkdwn. */
  answer: string;
}

const refusal = (outcome: string, why: string): Verdict => ({ outcome, answer: `Nothing was done. ${why}` });

/** Read at each click, so that removing someone from a user group takes effect at once. */
async function membersOf({ config, deployment }: Service, usergroup: string): Promise<string[]> {
  const token = required(await currentSecret(deployment), 'botToken');
  const { users = [] } = await slackClient(config, token, LOOKUP_TIMEOUT).usergroups.users.list({
    usergroup,
  });
  return users;
}

async function whyNotAllowed(
  service: Service,
  { user, verb }: Click,
  matter: Matter,
): Promise<Verdict | undefined> {
  let lists = approverLists(service.config, matter);
  if (verb === 'cancel' && !isRemedy(matter.action)) {
    lists = lists.map((list) => [...list, ...(service.config.slack.securityApprovers ?? [])]);
  }
  try {
    const onLists = await Promise.all(
      lists.map((list) => isOnList(user.id, list, (id) => membersOf(service, id))),
    );
    const barred = lists.filter((_, index) => !onLists[index]);
    if (barred.length === 0) return undefined;
    const others = mentionAll(uniq(barred.flat()));
    return refusal('not-allowed', `You are not an approver for this.${others ? ` Ask ${others}.` : ''}`);
  } catch (error) {
    const problem = prose(slackProblem(error));
    return refusal('not-checked', `Your user groups could not be checked. ${problem} Try again in a minute.`);
  }
}

/** Checks the person's rights and records what they decided. It changes no instance: dispatch takes it from there. */
export async function decide(service: Service, click: Click): Promise<Verdict> {
  const { verb, value, user } = click;
  const matter =
    verb === 'approve' ? await readManifest(service, value) : await readApproval(service.table, value);
  if (!matter)
    return refusal('unknown', 'This button has expired. Use the latest message, or the command line.');
  const notAllowed = await whyNotAllowed(service, click, matter);
  if (notAllowed) return notAllowed;

  const approver: Approver = { kind: 'slack', ...user };
  const record = { approve, cancel: cancelApproval, continue: continueApproval }[verb];
  const result = await record(service, value, approver);
  if (result.outcome === 'approved') {
    const next = isRemedy(matter.action) ? 'Approved. Progress follows in the thread.' : 'Recorded.';
    return { outcome: result.outcome, answer: next };
  }
  if (result.outcome !== 'refused') return { outcome: result.outcome, answer: CONFIRMATIONS[result.outcome] };

  if (matter.groupId && STALE.includes(result.code)) {
    await enqueue(service.deployment, 'wake', { kind: 'redraw', groupId: matter.groupId });
  }
  return refusal(result.code, prose(result.reason));
}
