import { readAlarmState } from '../aws/alarms.ts';
import { describeFailure } from '../aws/failures.ts';
import { wasRefused } from '../aws/refusals.ts';
import type { Approval, Stop } from '../model/remedy.ts';
import { alarmOf } from '../remedies/alarm-of.ts';
import type { Service } from '../store/service.ts';

/** The hub's own alarms guard every rollout. A member's guard only those that reach it, or it could halt them all. */
export function alarmsFor(service: Service, accounts: string[] = []): string[] {
  return service.config.rollout.alarms.filter((alarm) => {
    const { account } = alarmOf(service, alarm);
    return account === undefined || accounts.includes(account);
  });
}

/** Why the rollout must halt. Only an alarm that is known to be OK lets it go on. */
export async function alarmStop(service: Service, { accounts }: Approval): Promise<Stop | undefined> {
  for (const alarm of alarmsFor(service, accounts)) {
    const ref = alarmOf(service, alarm);
    const halt = (why: string): Stop => ({ as: 'halted', why, reportedBy: ref.account });
    try {
      const state = await readAlarmState(ref);
      if (state === undefined) return halt(`The alarm ${alarm} does not exist. Correct rollout.alarms.`);
      if (state === 'ALARM') return halt(`The alarm ${alarm} is firing.`);
      if (state !== 'OK')
        return halt(
          `The alarm ${alarm} has no data, so it cannot show that the rollout is safe. If silence is healthy, have it treat missing data as not breaching.`,
        );
    } catch (error) {
      if (!wasRefused(error)) throw error;
      return halt(`Reading the alarm ${alarm} ${describeFailure(error)}.`);
    }
  }
  return undefined;
}
