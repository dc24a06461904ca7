import { createHash } from 'node:crypto';
import type { Plan, Resource } from './plan.ts';
import {
  does,
  expressionsOf,
  isChanged,
  isInstance,
  isSensitive,
  isUnknown,
  type PlanSide,
  USER_DATA_ATTRIBUTES,
  valueAt,
} from './resource.ts';

/** User data as a plan holds it. Provider 5 keeps only a SHA-1 of `user_data`, so the bytes may be missing. */
export interface Content {
  sha1: string;
  bytes?: Uint8Array;
}

export const sha1 = (bytes: Uint8Array) => createHash('sha1').update(bytes).digest('hex');

const fromBytes = (bytes: Uint8Array): Content => ({ sha1: sha1(bytes), bytes });

const NO_CONTENT = fromBytes(new Uint8Array());

/** The bytes of an attribute's text. The provider decodes any string that Go takes for base64: padded, and with line breaks skipped. */
export function bytesOfArgument(value: string): Uint8Array {
  const unfolded = value.replace(/[\r\n]/g, '');
  const isBase64 = unfolded.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(unfolded);
  return Buffer.from(value, isBase64 ? 'base64' : 'utf8');
}

const fromString = (value: string): Content => fromBytes(bytesOfArgument(value));

/** A SHA-1 is also well-formed base64, and must not be decoded as such. */
export const isHash = (value: string) => /^[0-9a-f]{40}$/.test(value);

function fromAttribute(value: string): Content {
  if (!isHash(value)) return fromString(value);
  return value === NO_CONTENT.sha1 ? NO_CONTENT : { sha1: value };
}

/** The attributes that can hold a resource's content. The first that is set wins. */
export const contentAttributes = ({ type }: Resource) =>
  type === 'aws_s3_object' ? ['content_base64', 'content'] : USER_DATA_ATTRIBUTES.toReversed();

function firstSet(resource: Resource, side: PlanSide, names: string[]): Content | undefined {
  for (const name of names) {
    const value = resource.change[side]?.[name];
    if (typeof value === 'string' && value !== '') return fromAttribute(value);
  }
  return undefined;
}

export const currentContent = (resource: Resource) =>
  firstSet(resource, 'before', contentAttributes(resource)) ?? NO_CONTENT;

/** Whether an unknown attribute of a new resource is one that the code sets, and not merely one that it leaves out. */
function isComputedByCode(resource: Resource, name: string, plan: Plan | undefined): boolean {
  if (!isInstance(resource)) return true;
  // Only provider 5 marks a `user_data` that is left out. Provider 6 gives each resource a `region`.
  const isProvider6 = resource.change.after?.region !== undefined || !isUnknown(resource, 'user_data_base64');
  if (name === 'user_data' && isProvider6) return true;
  // A module passes on variables that are mostly null.
  const references = plan ? arrayAt(expressionsOf(plan, resource), `${name}.references`) : [];
  return references.some((reference) => !/^(?:var|each|count)\./.test(String(reference)));
}

/** The content after the change, or `undefined` if it is not known until apply. */
export function plannedContent(resource: Resource, plan?: Plan): Content | undefined {
  const names = contentAttributes(resource);
  const unknown = names.filter((name) => isUnknown(resource, name));
  if (does(resource, 'create')) {
    // A new instance marks even the attribute that it does not use as unknown.
    const isPending = unknown.some(
      (name) => resource.change.before?.[name] || isComputedByCode(resource, name, plan),
    );
    return firstSet(resource, 'after', names) ?? (isPending ? undefined : NO_CONTENT);
  }
  if (unknown.length > 0) return undefined;
  // After a switch from one attribute to the other, the first keeps its old value.
  const changed = names.filter((name) => isChanged(resource, name));
  return firstSet(resource, 'after', changed.length > 0 ? changed : names) ?? NO_CONTENT;
}

const ATTRIBUTES_WITH_CONTENT = [
  'input',
  'triggers_replace',
  'content',
  'content_base64',
  ...USER_DATA_ATTRIBUTES,
];

const arrayAt = (root: unknown, path: string): unknown[] => Object.values(valueAt(root, path) ?? {});

function* literals(module: unknown): Generator<unknown> {
  for (const resource of arrayAt(module, 'resources')) {
    yield valueAt(resource, 'expressions.user_data.constant_value');
  }
  for (const call of arrayAt(module, 'module_calls')) yield* literals(valueAt(call, 'module'));
}

/** The output of data sources such as `cloudinit_config`. */
function* renderings(module: unknown): Generator<unknown> {
  for (const resource of arrayAt(module, 'resources')) {
    if (!valueAt(resource, 'sensitive_values.rendered')) yield valueAt(resource, 'values.rendered');
  }
  for (const child of arrayAt(module, 'child_modules')) yield* renderings(child);
}

function* attributeValues(resources: Resource[]): Generator<unknown> {
  for (const resource of resources) {
    for (const name of ATTRIBUTES_WITH_CONTENT.filter((carrier) => !isSensitive(resource, carrier))) {
      yield resource.change.before?.[name];
      yield resource.change.after?.[name];
    }
  }
}

/** Content that was `rendered`, or that the plan holds in the clear, by SHA-1: often what a provider 5 hash stands for. */
export function contentByHash(plan: Plan, rendered: Uint8Array[] = []): Map<string, Content> {
  const values = new Set([
    ...literals(plan.configuration?.root_module),
    ...renderings(valueAt(plan.prior_state, 'values.root_module')),
    ...attributeValues(plan.resource_changes),
  ]);
  const contents = [...values]
    .filter((value) => typeof value === 'string')
    .filter((value) => !isHash(value))
    .map(fromString);
  return new Map([...contents, ...rendered.map(fromBytes)].map((content) => [content.sha1, content]));
}
