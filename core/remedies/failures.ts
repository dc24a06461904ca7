import { readLaunchVersion } from '../aws/refreshes.ts';
import { accountKey } from '../model/accounts.ts';
import type { Target } from '../model/remedy.ts';
import { countsIn } from '../model/reported-failure.ts';
import type { Scope } from '../model/scope.ts';
import { type Failure, listFailures, putFailure } from '../store/failures.ts';
import { meaningOf } from '../store/meanings.ts';
import type { Service } from '../store/service.ts';
import type { TransactItem } from '../store/table.ts';

/** The image that a group's target launches, or its template's setting if the manifest has none. An instance keeps its image. */
export async function imageOf(target: Target): Promise<string | undefined> {
  const { group } = target;
  if (!group || target.image) return group && target.image;
  const version = await readLaunchVersion(target, group.templateId, group.version);
  return version?.LaunchTemplateData?.ImageId;
}

/** The write that remembers a failure. A group's may be its image's fault, so it belongs to content and image together. */
export async function recordFailure(
  service: Service,
  target: Target,
  approvalId: string,
): Promise<TransactItem> {
  const { desiredHash: hash = '' } = target;
  // The failure must be recorded whatever else cannot be read. Without these it only reaches further, or costs a read.
  const [meaning, image] = await Promise.all([
    meaningOf(service, hash).catch(() => undefined),
    imageOf(target).catch(() => undefined),
  ]);
  return putFailure(service.table, {
    hash,
    meaning,
    image,
    account: target.account,
    approvalId,
    at: Date.now(),
  });
}

export const failureCountsIn = (scope: Scope, failure: Failure): boolean =>
  countsIn(scope, accountKey(failure), failure.at ?? 0);

/** The failures of this content or of any that is equivalent: by itself, or together with `image`. */
export type FindFailures = (hash: string, image: string | undefined) => Promise<Failure[]>;

/** Reads the table on first use, and then answers from that read. */
export function failureFinder(service: Service): FindFailures {
  let all: Promise<Failure[]> | undefined;
  return async (hash, image) => {
    all ??= listFailures(service.table);
    const found: Failure[] = [];
    for (const failure of await all) {
      if (failure.image !== undefined && failure.image !== image) continue;
      const isSame =
        failure.hash === hash ||
        (failure.meaning ?? (await meaningOf(service, failure.hash))) === (await meaningOf(service, hash));
      if (isSame) found.push(failure);
    }
    return found;
  };
}
