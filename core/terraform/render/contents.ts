import { isEqual, memoize } from 'es-toolkit';
import { decode } from '../../userdata/decode.ts';
import { bytesOfArgument } from '../content.ts';
import { isMarked, listOf, USER_DATA_ATTRIBUTES, valueAt } from '../resource.ts';
import { textsOf } from '../secrets.ts';
import type { Configuration, Declaration } from './configuration.ts';
import { type Dependencies, dependenciesOf } from './dependencies.ts';
import { type ProbedPlan, type StateResource, withoutKeys } from './probed-plan.ts';
import type { Sensitivity } from './sensitive.ts';

/** Why the code's user data is not known: the cause, then the fix. */
export interface Unrendered {
  problem: string;
  sensitive?: boolean;
}

/** The user data that one resource's own arguments give. No bytes if it sets none. */
export type RenderedContent = { bytes: Uint8Array; sensitive: boolean } | Unrendered;

export interface ContentSources {
  plan: ProbedPlan;
  configuration: Configuration;
  sensitivity: Sensitivity;
  /** The scratch folder's name. */
  marker: string;
  /** The same code planned in another scratch folder. */
  planElsewhere(): Promise<ProbedPlan>;
}

const NEW_AT_EACH_APPLY = ['timestamp', 'plantimestamp', 'uuid', 'bcrypt'];
const MAX_RESOURCES_NAMED = 3;

const DEPENDS_ON_LOCATION =
  'Its user data depends on where the code is (path.cwd, abspath() or a list of the files beside it), so it differs from one checkout to the next. Use path.module only to read files.';

const changesEachTime = (name: string) =>
  `Its user data calls ${name}(), which gives a new value at each apply. Take that out, or keep the value in a time_static or random resource.`;

export const declarationOf = (
  { moduleKey, type, name }: StateResource,
  configuration: Configuration,
): Declaration => configuration.get(moduleKey)?.declarations.get(`${type}.${name}`) ?? [];

/** Why the code says nothing about this resource as it stands. */
export function whyNotRendered(resource: StateResource, configuration: Configuration): string | undefined {
  if (resource.deposed_key) {
    return 'It is left over from a replacement that did not finish, and the next apply destroys it. Apply.';
  }
  if (resource.tainted) {
    return 'It is tainted, so the next apply replaces it. Apply, or untaint it.';
  }
  if (resource.probe) return undefined;
  if (['delete', 'forget'].includes(resource.planned?.change.actions.join() ?? '')) {
    return 'It is in the state, but the code does not declare it with these variables. Check --var and --var-file, or apply.';
  }
  // A mistake of the parser can swallow the blocks that follow it, so any file of the module may be the cause.
  return configuration.get(resource.moduleKey)?.files.some(({ damaged }) => damaged)
    ? 'Its file, or an override file beside it, uses syntax that userdata-drift cannot read, such as the number 1e3. Write that another way.'
    : 'The plan left it out. Take -target and -exclude out of TF_CLI_ARGS.';
}

function whyUnknown({ functions, resources }: Dependencies, { changes, state }: ProbedPlan): string {
  const called = NEW_AT_EACH_APPLY.find((name) => functions.has(name));
  if (called) return changesEachTime(called);
  const tainted = new Set(state.filter((each) => each.tainted).map(({ address }) => address));
  const pending = changes
    .filter(({ address, change }) => resources.has(withoutKeys(address)) && change.actions.join() !== 'no-op')
    .map(({ address }) => (tainted.has(address) ? `${address} (tainted)` : address));
  if (pending.length === 0) {
    return 'Its user data is not known until apply. Apply what is pending, or look for timestamp() or uuid() in its templates.';
  }
  return `Its user data is not known until the next apply, since it uses ${listOf(pending.slice(0, MAX_RESOURCES_NAMED))}. Apply first.`;
}

const argumentsOf = (resource: StateResource | undefined) =>
  USER_DATA_ATTRIBUTES.map((name) => valueAt(resource?.probe?.change.after, `defaults.${name}`));

/** Reads each resource's user data from its probe. Resources of one block, or with one content, share the work. */
export function contentReader(
  sources: ContentSources,
): (resource: StateResource) => Promise<RenderedContent> {
  const { plan, configuration, sensitivity, marker, planElsewhere } = sources;
  const dependenciesOfBlock = memoize(
    (resource: StateResource) =>
      dependenciesOf(configuration, resource.moduleKey, declarationOf(resource, configuration)),
    { getCacheKey: ({ address }: StateResource) => withoutKeys(address) },
  );
  const decodedText = memoize(async (argument: string) =>
    textsOf(await decode(bytesOfArgument(argument))).join('\n'),
  );

  async function variesWithLocation(resource: StateResource): Promise<boolean> {
    const twin = (await planElsewhere()).state.find(({ address }) => address === resource.address);
    return !isEqual(argumentsOf(resource), argumentsOf(twin));
  }

  const holdsSecret = (text: string) => sensitivity.values.some((value) => text.includes(value));

  /** The code may have dropped a secret, and the mark with it, that the instance still stores. */
  async function storesSecret({ values }: StateResource): Promise<boolean> {
    if (sensitivity.values.length === 0) return false;
    const stored = USER_DATA_ATTRIBUTES.map((name) => decodedText(String(values[name] ?? '')));
    return (await Promise.all(stored)).some(holdsSecret);
  }

  return async (resource) => {
    const dependencies = dependenciesOfBlock(resource);
    const isSensitive = sensitivity.isSensitive(resource, dependencies) || (await storesSecret(resource));
    const unrendered = (problem: string) => ({ problem, sensitive: isSensitive });
    const problem = whyNotRendered(resource, configuration);
    if (problem) return unrendered(problem);
    const isUnknown = (name: string) => isMarked(resource.probe?.change.after_unknown, `defaults.${name}`);
    if (USER_DATA_ATTRIBUTES.some(isUnknown)) return unrendered(whyUnknown(dependencies, plan));

    const argument = String(argumentsOf(resource).find((value) => (value ?? '') !== '') ?? '');
    const text = await decodedText(argument);
    if (dependencies.functions.has('plantimestamp') || (plan.timestamp && text.includes(plan.timestamp))) {
      return unrendered(changesEachTime('plantimestamp'));
    }
    // A path that is hashed or reworded does not show in the text, but does show in a second plan.
    if (text.includes(marker) || (dependencies.usesLocation && (await variesWithLocation(resource)))) {
      return unrendered(DEPENDS_ON_LOCATION);
    }
    return { bytes: bytesOfArgument(argument), sensitive: isSensitive || holdsSecret(text) };
  };
}
