import type { StopFacts } from '../../aws/stop-facts.ts';
import type { Instance } from '../../model/instance.ts';

export const STOP_PROTECTED = 'It has stop protection (disableApiStop).';

/** Why the instance cannot safely be stopped. Auto Scaling and owners such as EKS are ruled out by its row. */
export function stopBlocker(facts: StopFacts | undefined): string | undefined {
  if (!facts) return 'EC2 no longer lists the instance.';
  if (facts.instanceStoreRoot) return 'Its root volume is an instance store, so it cannot be stopped.';
  if (facts.managed) return 'An AWS service operates this instance.';
  if (facts.spot === 'unstoppable') {
    return 'A Spot Instance can be stopped only if its request is persistent and in no fleet or launch group.';
  }
  return undefined;
}

/** What a stop destroys or puts at risk, beyond the downtime. Only a person may accept these. */
export function stopLosses(facts: StopFacts, instance: Pick<Instance, 'hasAutoPublicIp'>): string[] {
  const losses = [
    facts.instanceStore && 'Everything on its instance store volumes is erased.',
    instance.hasAutoPublicIp && 'Its public IPv4 address is released, and it gets a new one.',
    facts.hibernates && 'It is shut down, not hibernated, so what is in memory is lost.',
    facts.spot && 'It is a Spot Instance, and starts again only if there is Spot capacity.',
  ];
  return losses.filter((loss) => typeof loss === 'string');
}
