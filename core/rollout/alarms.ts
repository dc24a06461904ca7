import { parseAlarm, readAlarmState } from '../aws/alarms.ts';
import { describeFailure } from '../aws/failures.ts';
import { wasRefused } from '../aws/refusals.ts';
import type { Stop } from '../model/remedy.ts';
import type { Service } from '../store/service.ts';
/** Why the rollout must halt. Only an alarm that is known to be OK lets it go on. */
export async function alarmStop({ config, deployment }: Service): Promise<Stop | undefined> {
  const halt = (why: string): Stop => ({ as: 'halted', why });
  for (const alarm of config.rollout.alarms) {
    try {
      const state = await readAlarmState(parseAlarm(alarm, deployment));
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
