import type { Rule } from '../../model/config/remedies.ts';
import type { Config } from '../../model/config.ts';
import { type Approval, awaitsNotice } from '../../model/remedy.ts';
import { HOUR, MINUTE } from '../../model/time.ts';
import { updateApproval } from '../../store/approvals.ts';
import type { Service } from '../../store/service.ts';
import { currentRule } from './match.ts';
import { nextOpening } from './window.ts';

/** When a rule's approval may start and when it expires, if its delay begins at `now`. */
export function scheduleOf(
  config: Config,
  rule: Rule,
  now: number,
): { notBefore: number; validUntil: number } {
  const notBefore = nextOpening(rule.window, now + rule.delayMinutes * MINUTE);
  return { notBefore, validUntil: notBefore + config.expiry.approvalHours * HOUR };
}

/** Starts the time in which people can cancel a rule's approval. Call it once they have been told. Safe to repeat. */
export async function startRuleDelay({ config, table }: Service, approval: Approval): Promise<void> {
  if (!awaitsNotice(approval)) return;
  await updateApproval(table, approval.id, (current, now) => {
    const rule = currentRule(config, current);
    return rule && awaitsNotice(current) ? { ...current, ...scheduleOf(config, rule, now) } : undefined;
  });
}
