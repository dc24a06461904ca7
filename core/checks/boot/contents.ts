// Which content an instance first booted with.
import { type Instance, isGone } from '../../model/instance.ts';
import type { Knowledge, Ran } from '../../model/knowledge.ts';
import { TAGS } from '../../model/tags.ts';
import { sha256 } from '../../userdata/hash.ts';
import type { GatherContext } from '../check.ts';
import { neverRestarted } from '../ran.ts';
import type { BootFacts } from './facts.ts';

const NO_USER_DATA = sha256(new Uint8Array());

/** True for evidence of what an instance attempted at its first boot, as opposed to later. */
export const isOfFirstBoot = (ran: Ran | undefined): boolean =>
  ran?.evidence === 'first-boot' || ran?.evidence === 'before-change' || ran?.evidence === 'version-at-boot';

const hashAtFirstBoot = (ran: Ran | undefined): string | undefined =>
  isOfFirstBoot(ran) ? ran?.hash : undefined;

/** The user data of the template version that Auto Scaling launched an instance from, by the tags that EC2 sets. */
async function hashInTemplate({ instance: { tags, groupName }, resolver, library }: GatherContext) {
  const [id, version] = [tags['aws:ec2launchtemplate:id'], tags['aws:ec2launchtemplate:version']];
  if (!groupName || !id || !version) return undefined;
  const template = await resolver.fromTag(`launch-template:${id}:${version}`);
  return 'version' in template ? library.add(template.version.bytes) : undefined;
}

/** User data can be changed only in a stop, so a stopped instance may hold other content than it booted with. */
const holdsFirstContent = (instance: Instance): boolean =>
  instance.state !== 'stopped' && neverRestarted(instance);

async function firstUserData(knowledge: Knowledge, context: GatherContext): Promise<string | undefined> {
  const { instance } = context;
  const stored = holdsFirstContent(instance) ? knowledge.stored?.hash : undefined;
  const hash = hashAtFirstBoot(knowledge.userData.ran) ?? stored;
  // AWS does not promise that a terminated instance still has its user data.
  const mayBeLost = isGone(instance) && hash === NO_USER_DATA;
  return hash && !mayBeLost ? hash : hashInTemplate(context);
}

/** Fills in what earlier looks could not tell. What is known stays, since a later `run` replaces the evidence. */
export async function contentsAtBoot(
  known: BootFacts['contents'] | undefined,
  knowledge: Knowledge,
  context: GatherContext,
): Promise<BootFacts['contents']> {
  const fetchesScript = known ? known.script !== undefined : TAGS.script in context.instance.tags;
  return {
    userData: known?.userData ?? (await firstUserData(knowledge, context)) ?? null,
    script: fetchesScript ? (known?.script ?? hashAtFirstBoot(knowledge.script?.ran) ?? null) : undefined,
  };
}
