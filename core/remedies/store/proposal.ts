import { shortHash } from '../../checks/words.ts';
import { refKey } from '../../model/instance.ts';
import type { Target } from '../../model/remedy.ts';
import { listPendingStores } from '../../store/pending-stores.ts';
import type { OfferContext, Propose } from '../interface.ts';

export const TERRAFORM_REVERTS =
  'If Terraform sets other user data for it and has no ignore_changes, the next apply reverts this.';

export const describeWrite = ({ desiredHash }: Target): string =>
  `Write user data ${shortHash(desiredHash ?? '')}`;

async function isAlreadyPending({ service, shared }: OfferContext, wanted: Target): Promise<boolean> {
  const pending = await shared('pending stores', async () => {
    const stores = await listPendingStores(service.table);
    return new Map(stores.map(({ target }) => [refKey(target), target]));
  });
  const waiting = pending.get(refKey(wanted));
  return (
    waiting !== undefined &&
    waiting.desiredHash === wanted.desiredHash &&
    waiting.storedHash === wanted.storedHash
  );
}

export const propose: Propose = async (context, _row, target) => {
  if (await isAlreadyPending(context, target))
    return { refusal: 'This version is already waiting for the next stop.' };
  const when = `once it has been stopped for 10 minutes, within ${context.service.config.expiry.storeDays} days`;
  return { steps: [`${describeWrite(target)} ${when}`], warnings: [TERRAFORM_REVERTS] };
};
