import pMap from 'p-map';
import { createPace } from '../../core/aws/pace.ts';
import { readUserData } from '../../core/aws/user-data.ts';
import type { Bindings } from '../../core/desired/bindings.ts';
import { sha1 } from '../../core/terraform/content.ts';
import type { RenderedResource } from '../../core/terraform/render/resources.ts';
import { holdsSecret } from '../../core/terraform/secrets.ts';
import { decode } from '../../core/userdata/decode.ts';
import { DEFAULT_READS_PER_SECOND } from '../support/scan-targets.ts';

const CONCURRENCY = 8;

/**
 * Marks the instances that store a sensitive value which their code has dropped. Provider 5 keeps only a hash, so
 * EC2 is asked, at an instance's first publish. A caller who may refresh the state may ask; for others it stays as it is.
 */
export function withStoredSecrets(
  instances: RenderedResource[],
  secrets: string[],
  { sets }: Bindings,
): Promise<RenderedResource[]> {
  const pace = createPace(DEFAULT_READS_PER_SECOND);

  async function storesSecret({ id, region, wanted, storedSha1 }: RenderedResource): Promise<boolean> {
    if (!storedSha1 || !region || wanted.sensitive || secrets.length === 0) return false;
    if ('bytes' in wanted && sha1(wanted.bytes) === storedSha1) return false;
    if (sets.some(({ body }) => id in body.bindings)) return false;
    await pace({ region });
    const stored = await readUserData({ region, instanceId: id }).catch(() => undefined);
    return stored !== undefined && holdsSecret(await decode(stored), secrets);
  }

  return pMap(
    instances,
    async (each) =>
      (await storesSecret(each)) ? { ...each, wanted: { ...each.wanted, sensitive: true } } : each,
    { concurrency: CONCURRENCY },
  );
}
