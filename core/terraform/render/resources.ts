import * as z from 'zod';
import { isHash } from '../content.ts';
import { isMarked, valueAt } from '../resource.ts';
import { argumentOf, type Configuration, isSwitchedOn, lifecycleOf } from './configuration.ts';
import { declarationOf, type RenderedContent, type Unrendered, whyNotRendered } from './contents.ts';
import type { StateResource } from './probed-plan.ts';

/** A launch template or launch configuration of this state. */
export interface TemplateInCode {
  address: string;
  ignoresUserData: boolean;
}

/** The user data that the code wants on an instance. */
export type WantedUserData =
  | { bytes: Uint8Array; sensitive: boolean; template?: TemplateInCode }
  /** A version that EC2 holds: of a template from elsewhere, or one that the code pins. */
  | { templateId: string; version: string; sensitive: boolean }
  | Unrendered;

/** An instance or an Auto Scaling group of the state. */
export interface RenderedResource {
  address: string;
  kind: 'instance' | 'group';
  /** The instance's id, or the group's name. */
  id: string;
  region?: string;
  account?: string;
  wanted: WantedUserData;
  /** For a group with mixed instances: the types that have a template of their own. */
  wantedByType: Map<string, WantedUserData>;
  /** All that provider 5 keeps of the user data that an instance stores. */
  storedSha1?: string;
  preventsDestroy: boolean;
  hasTerminationProtection: boolean;
}

export const hasSensitiveUserData = ({ wanted, wantedByType }: RenderedResource): boolean =>
  [wanted, ...wantedByType.values()].some(({ sensitive }) => sensitive);

const text = z.coerce.string().nullish();

/** A choice of template, under either of the provider's two sets of names. */
const referenceSchema = z
  .object({ id: text, name: text, launch_template_id: text, launch_template_name: text, version: text })
  .transform((found) => ({
    id: found.id || found.launch_template_id,
    name: found.name || found.launch_template_name,
    version: found.version || '$Default',
  }));

const MIXED = 'mixed_instances_policy.0.launch_template.0';
const SPECIFICATION = 'launch_template_specification.0';

const TEMPLATE_NOT_KNOWN =
  'Its launch template or configuration is not known until the next apply. Apply first.';

/** Only provider 6 stores `region`. A Spot request has no ARN either, but may have a name that EC2 gave. */
function regionOf({ values }: StateResource): string | undefined {
  const places = [values.region, values.arn, values.availability_zone, values.private_dns];
  return /(?:^|[:.])([a-z]{2,4}(?:-[a-z]+)+-\d+)/.exec(places.join(':'))?.[1];
}

export function renderedResources(
  state: StateResource[],
  configuration: Configuration,
  contentOf: (resource: StateResource) => Promise<RenderedContent>,
): Promise<RenderedResource[]> {
  const managed = (...types: string[]) =>
    state.filter(({ mode, type }) => mode === 'managed' && types.includes(type));
  const templates = managed('aws_launch_template').filter(({ deposed_key }) => !deposed_key);
  const lifecycle = (resource: StateResource) => lifecycleOf(declarationOf(resource, configuration));
  const inCode = ({ probe }: StateResource, path: string) => valueAt(probe?.change.after, `defaults.${path}`);
  const isUnknown = ({ probe }: StateResource, path: string) =>
    isMarked(probe?.change.after_unknown, `defaults.${path}`);

  async function fromTemplateInCode(template: StateResource): Promise<WantedUserData> {
    const content = await contentOf(template);
    if ('problem' in content)
      return { ...content, problem: `It is launched from ${template.address}. ${content.problem}` };
    const ignored = argumentOf(lifecycle(template), 'ignore_changes')?.text ?? '';
    return {
      ...content,
      template: { address: template.address, ignoresUserData: /^"?all"?$|\buser_data/.test(ignored) },
    };
  }

  /** Follows the choice of template at `path` in the resource's code. */
  async function fromTemplate(resource: StateResource, path: string): Promise<WantedUserData> {
    if (isUnknown(resource, path)) return { problem: TEMPLATE_NOT_KNOWN };
    const { id, name, version } = referenceSchema.parse(inCode(resource, path));
    const template = templates.find((each) =>
      id ? each.values.id === id : each.values.name === name && regionOf(each) === regionOf(resource),
    );
    if (template) {
      const { latest_version: latest, default_version: byDefault } = template.values;
      const number = { $Latest: latest, $Default: byDefault }[version] ?? version;
      // The code describes the newest version. An older one is a pin, which no edit to the code changes.
      const wanted = await fromTemplateInCode(template);
      if (String(number) === String(latest)) return wanted;
      return {
        templateId: String(template.values.id),
        version,
        sensitive: !('bytes' in wanted) || wanted.sensitive,
      };
    }
    const stored = referenceSchema.safeParse(valueAt(resource.values, path)).data;
    const templateId = id || (stored?.name === name && stored?.id);
    if (templateId) return { templateId, version, sensitive: false };
    return {
      problem: `Its code names the launch template ${name}, which is not in this state. Refer to it by id.`,
    };
  }

  const hasChoice = (resource: StateResource, path: string) =>
    inCode(resource, path) !== undefined || isUnknown(resource, path);

  async function wantedByInstance(instance: StateResource): Promise<WantedUserData> {
    const own = await contentOf(instance);
    const inherits = 'bytes' in own && own.bytes.length === 0 && hasChoice(instance, 'launch_template.0');
    if (!inherits) return own;
    const inherited = await fromTemplate(instance, 'launch_template.0');
    return own.sensitive ? { ...inherited, sensitive: true } : inherited;
  }

  async function wantedByGroup(group: StateResource): Promise<WantedUserData> {
    const problem = whyNotRendered(group, configuration);
    if (problem) return { problem };
    const path = ['launch_template.0', `${MIXED}.${SPECIFICATION}`].find((each) => hasChoice(group, each));
    if (path) return fromTemplate(group, path);
    if (isUnknown(group, 'launch_configuration')) return { problem: TEMPLATE_NOT_KNOWN };
    const name = inCode(group, 'launch_configuration');
    const found = managed('aws_launch_configuration').find(
      (each) => each.values.name === name && regionOf(each) === regionOf(group),
    );
    return found
      ? fromTemplateInCode(found)
      : { problem: 'Its launch configuration is not in this state. Move the group to a launch template.' };
  }

  async function wantedByType(group: StateResource): Promise<Map<string, WantedUserData>> {
    const byType = new Map<string, WantedUserData>();
    for (const index of Object.keys(inCode(group, `${MIXED}.override`) ?? [])) {
      const override = `${MIXED}.override.${index}`;
      if (!hasChoice(group, `${override}.${SPECIFICATION}`)) continue;
      const type = String(inCode(group, `${override}.instance_type`));
      byType.set(type, await fromTemplate(group, `${override}.${SPECIFICATION}`));
    }
    return byType;
  }

  async function render(resource: StateResource): Promise<RenderedResource> {
    const { address, type, values } = resource;
    const isGroup = type === 'aws_autoscaling_group';
    return {
      address,
      kind: isGroup ? 'group' : 'instance',
      id: String((type === 'aws_spot_instance_request' ? values.spot_instance_id : values.id) ?? ''),
      region: regionOf(resource),
      account: /:(\d{12}):/.exec(String(values.arn))?.[1],
      wanted: await (isGroup ? wantedByGroup(resource) : wantedByInstance(resource)),
      wantedByType: await wantedByType(resource),
      storedSha1: isHash(String(values.user_data)) ? String(values.user_data) : undefined,
      preventsDestroy: isSwitchedOn(lifecycle(resource), 'prevent_destroy'),
      hasTerminationProtection: values.disable_api_termination === true,
    };
  }

  return Promise.all(
    managed('aws_instance', 'aws_spot_instance_request', 'aws_autoscaling_group').map(render),
  );
}
