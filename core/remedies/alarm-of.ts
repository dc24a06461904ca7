import type { AlarmRef } from '../aws/alarms.ts';
import { scopeSeenFrom } from '../model/scope.ts';
import { isHub, type Service } from '../store/service.ts';

/** An entry of `rollout.alarms`: an ARN, or the name of an alarm in the home Region. Only a hub's can be in another account. */
export function alarmOf(service: Service, alarm: string): AlarmRef {
  const { accountId, region: home } = service.deployment;
  const [, region = home, account, name = alarm] =
    /^arn:[\w-]+:cloudwatch:([\w-]+):(\d+):alarm:(.+)$/.exec(alarm) ?? [];
  return { ...(isHub(service) ? scopeSeenFrom(accountId, { account, region }) : { region }), name };
}
